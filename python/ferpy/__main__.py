from ferpy.cli import main

main()
