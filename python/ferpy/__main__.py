import gc


def run() -> None:
    """The `ferpy` program. Its modules are no garbage, so no collection needs to walk them."""
    gc.disable()
    from ferpy.cli import main

    gc.freeze()
    gc.enable()
    try:
        main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
