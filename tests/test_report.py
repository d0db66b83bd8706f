"""The recordings' report, as a file and in a real browser."""

from base64 import b64decode

import numpy as np
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

import ferpy
from ferpy.report.page import Report
from ferpy.report.recording import Recording
from ferpy.report.timeline import Timeline
from tests import browser, support
from tests.recordings import LABELS, UNITS, feed, recording

MARKERS = [("joke", 2, 4), ("cartoon", 12, 15)]
MARKUP = "<b>笑</b> שלום &amp; %{y} $x$ </script><!-- <a href='x'>y</a> <img src=x>"


@pytest.fixture(scope="module")
def driver():
    if not (browser.PROGRAM and browser.DRIVER):
        pytest.skip("needs chromium and chromedriver")
    with browser.chromium() as driver:
        yield driver


@pytest.fixture
def show(driver, tmp_path):
    """Opens a report. An error in a script, or a request that its policy blocks, fails the test."""

    def show(*recordings):
        Report(recordings, {"settings": {"markers": MARKUP}}).save(tmp_path / "report.html")
        driver.get((tmp_path / "report.html").as_uri())
        return driver

    yield show
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []
    assert [entry for entry in driver.get_log("browser") if entry["level"] == "SEVERE"] == []


def find(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def texts(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return page.execute_script(script, selector)


def plotted(page, expression, selector="#timeline-plot"):
    return page.execute_script(f"return arguments[0].{expression}", find(page, selector))


def test_a_colleague_can_read_choose_and_zoom(show):
    failed = Recording("broken.mp4", Timeline(LABELS, UNITS), 0, 0, error="cut off")
    page = show(recording("p1.mp4", 20, MARKERS), recording("p2.mp4", 30, MARKERS, seed=1), failed)
    assert texts(page, "#participants td:first-child") == ["p1.mp4", "p2.mp4", "broken.mp4cut off"]
    assert texts(page, "#participants tbody tr:first-child .shares span") == ["74%", "26%"]
    assert texts(page, "#timeline-plot .annotation-text") == [
        *("Markers", "Episodes", "Expressions", "Valence", "Action units"),
        *("Pose, in degrees", "Quality", "Frames lost"),
    ]
    assert not page.find_elements(By.TAG_NAME, "img")
    assert not page.find_elements(By.CSS_SELECTOR, "[data-title^=Share]")

    find(page, "#participants tbody tr:nth-child(2) button").click()
    assert plotted(page, "layout.xaxis.range") == pytest.approx([0, 29.96])
    panel = find(page, "#timeline-plot .nsewdrag[data-subplot=xy3]")
    ActionChains(page).move_to_element(panel).click_and_hold().move_by_offset(
        panel.size["width"] // 4, 0
    ).release().perform()
    assert plotted(page, "layout.xaxis.range") == pytest.approx([15, 22.5], abs=0.2)

    find(page, "#episodes summary").click()
    WebDriverWait(page, 30).until(lambda page: find(page, "#episodes td button")).click()
    assert plotted(page, "layout.xaxis.range") == [0, 6]


def test_the_plots_hold_the_readings_and_the_groups_spread(show):
    recordings = []
    for strength in 0.2, 0.6:
        timeline = Timeline(LABELS, markers=[("joke", 1, 2)])
        feed(timeline, range(4), [0, 1, 0.5, strength], rate=2)
        recordings.append(Recording("p.mp4", timeline, 0, 1.5))
    page = show(*recordings)
    line = "data.find(trace => trace.name === 'happiness')"
    assert plotted(page, f"{line}.x") == [0, 0.5, 1, 1.5, None]
    assert plotted(page, f"{line}.y")[:4] == pytest.approx([0, 1, 0.5, 0.2], abs=0.003)
    Select(find(page, "#reading")).select_by_visible_text("neutral")
    band, mean = (plotted(page, f"data[{n}].y", "#responses .js-plotly-plot") for n in (0, 1))
    assert mean[:4] == pytest.approx([1, 0, 0.5, 0.6], abs=0.003)
    assert band[3:5] == pytest.approx([0.6 + 0.283, 0.6 - 0.283], abs=0.003)


def test_a_peak_of_one_frame_shows_from_afar_and_sharpens_with_the_zoom(show):
    timeline = Timeline(LABELS)
    feed(timeline, range(4000), np.arange(4000) == 1001)
    page = show(Recording("p.mp4", timeline, 0, 160))

    def peaks():
        script = "data.filter(t => t.legendgroup === 'expressions 1').map(t => Math.max(0, ...t.y))"
        return plotted(page, script)[:2]  # of the band and of the line

    assert peaks() == pytest.approx([1, 1 / 13])
    page.execute_script("zoomTo(39, 41)")
    WebDriverWait(page, 30).until(lambda _: peaks() == [0, 1])
    assert plotted(page, "layout.xaxis.range") == [37, 43]
    page.execute_script("document.querySelector('[data-title=\"Reset axes\"]').click()")
    WebDriverWait(page, 30).until(lambda _: peaks()[0] == 1)
    assert plotted(page, "layout.xaxis.range") == [0, 160]


def test_names_stay_text_in_the_page_and_in_its_plots(show):
    labels = ("__proto__", MARKUP)
    failed = Recording("b.mp4", Timeline(labels, UNITS), 0, 0, error=MARKUP)
    page = show(recording(MARKUP, 20, [(MARKUP, 1, 19)], labels), failed)
    Select(find(page, "#reading")).select_by_index(2)
    places = "#participants td button", "#participant option", ".key bdi", "#provenance dd"
    for selector in (
        *places,
        ".problem",
        "figcaption b",
        "#marker-means td",
        ".bartext",
        ".legend3text",
    ):
        assert MARKUP in texts(page, selector), selector
    assert MARKUP in texts(page, "#responses .ytitle")
    for panel in "xy", "xy2", "xy3":
        area = find(page, f"#timeline-plot .nsewdrag[data-subplot={panel}]")
        page.execute_script("arguments[0].scrollIntoView({block: 'center'})", area)
        ActionChains(page).move_to_element_with_offset(area, -100, 0).perform()
        WebDriverWait(page, 30).until(lambda page: MARKUP in "".join(texts(page, ".hoverlayer")))
    assert not page.find_elements(By.CSS_SELECTOR, "img, svg a")


def test_faces_appear_only_when_asked_for(driver, analyzer, tmp_path):
    clip = support.write_video(tmp_path / "clip.mp4", [support.portrait(0.5)] * 8)
    job = ferpy.analyze_files(clip, workers=1)
    assert '"portrait"' not in job.plot().html
    job.plot(report_faces=True).save(tmp_path / "report.html")
    driver.get((tmp_path / "report.html").as_uri())
    picture = find(driver, "#participants img")
    assert picture.get_property("naturalWidth") == 96
    assert len(analyzer.analyze(b64decode(picture.get_attribute("src").split(",")[1]))) == 1


def test_nothing_to_show_is_said(show):
    page = show(Recording("empty.mp4", Timeline(LABELS), 0, 3))
    assert "No face was found" in find(page, "#overview").text
    assert not find(page, "#timeline").is_displayed() and not find(page, "#markers").is_displayed()


def test_a_notebook_shows_the_same_page(driver, tmp_path):
    cell = Report([recording('"笑" &amp; <b>', 5)])._repr_html_()
    (tmp_path / "notebook.html").write_bytes(f"<meta charset=utf-8>{cell}".encode())
    driver.get((tmp_path / "notebook.html").as_uri())
    driver.switch_to.frame(0)
    WebDriverWait(driver, 30).until(lambda page: "happiness" in texts(page, ".legend2text"))
    assert texts(driver, "#participants td button") == ['"笑" &amp; <b>']
    driver.switch_to.default_content()


def test_twenty_hours_take_under_20_megabytes(tmp_path):
    markers = [(f"stimulus {n}", 30 * n, 30 * n + 10) for n in range(120)]
    hour = recording("p.mp4", 3600, markers, rate=5)
    hour = hour._replace(episodes=hour.episodes * 20)
    Report([hour] * 20).save(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 20e6


def test_only_an_earlier_report_is_replaced(tmp_path):
    path, report = tmp_path / "index.html", Report([])
    path.write_text("<p>mine</p>")
    with pytest.raises(FileExistsError):
        report.save(path)
    report.save(path, overwrite=True)
    report.save(path)
    assert path.read_text(encoding="utf-8") == report.html


def test_the_folder_that_videos_share_is_left_out():
    page = Report([recording(f"/home/ann/secret/p{n}/video.mp4", 3) for n in (10, 11)]).html
    assert '"p10/video.mp4"' in page and "ann/secret" not in page


def test_recordings_of_two_models_are_refused():
    with pytest.raises(ValueError, match="one model"):
        Report([recording("a.mp4", 3), recording("b.mp4", 3, labels=LABELS[::-1])])
