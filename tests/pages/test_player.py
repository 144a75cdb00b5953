"""The player, in Chromium on a real server."""

import re

from playwright.sync_api import expect


def get_frame(page):
    return int(page.locator(".player").get_attribute("data-frame"))


def capture_canvas(page):
    return page.locator(".player .canvas").evaluate("canvas => canvas.toDataURL()")


def test_player_deep_link_to_fresh_server_plays_and_handles_keys(fresh_server, visit):
    page = visit("/mixing?body=ball&s=-0.5&seed=oops")
    expect(page.get_by_text("Part of this link was ignored")).to_contain_text("seed=oops")
    page.get_by_role("link", name="Walk").click()
    player = page.locator(".player")
    expect(player).to_have_attribute("data-state", "playing")
    expect(page).to_have_url(re.compile(r"/\?body=ball&s=-0.5$"))
    first_image = capture_canvas(page)
    expect(player).to_have_attribute("data-frame", re.compile(r"^([4-9]|\d\d+)$"))
    assert capture_canvas(page) != first_image

    page.locator(".player .canvas").focus()
    page.keyboard.press("Space")
    expect(player).to_have_attribute("data-state", "paused")
    frame = get_frame(page)
    for key, expected in [
        ("ArrowRight", frame + 1),
        ("Shift+ArrowRight", frame + 11),
        ("ArrowLeft", frame + 10),
    ]:
        page.keyboard.press(key)
        expect(player).to_have_attribute("data-frame", str(expected))
    page.keyboard.press("End")
    expect(page.locator(".status")).to_contain_text("Step 10,000")
    page.keyboard.press("+")
    expect(page).to_have_url(re.compile("speed=2000"))


def test_player_click_sets_start_and_back_restores_run(visit):
    page = visit("/?n=1")
    player = page.locator(".player")
    expect(player).to_have_attribute("data-state", "playing")
    run_id = player.get_attribute("data-run-id")
    page.locator(".player .canvas").click(position={"x": 200, "y": 200})
    expect(page).to_have_url(re.compile(r"start=-1\.0"))
    expect(player).not_to_have_attribute("data-run-id", run_id)
    page.go_back()
    expect(player).to_have_attribute("data-run-id", run_id)


def test_walk_page_long_job_shows_progress_and_stops(visit):
    page = visit("/?n=100&density=uniform&steps=100000")
    page.get_by_text("Cloud of 2,000").click()
    progress_bar = page.locator(".st-key-job-progress")
    expect(progress_bar).to_contain_text("Walking")
    progress_bar.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Run again")).to_be_visible()
    page.get_by_text("One walker").click()
    expect(page.locator(".player")).to_have_attribute("data-state", "playing")


def test_player_3d_with_reduced_motion_stays_paused_rotates_and_exports(visit):
    page = visit("/?n=3&walkers=cloud", reduced_motion="reduce", viewport={"width": 390, "height": 900})
    expect(page.locator(".player")).to_have_attribute("data-state", "ended")
    box, initial_image = page.locator(".player .canvas").bounding_box(), capture_canvas(page)
    assert box["x"] + box["width"] <= 390
    page.mouse.move(box["x"] + 100, box["y"] + 150)
    page.mouse.down()
    page.mouse.move(box["x"] + 160, box["y"] + 170, steps=3)
    page.mouse.up()
    page.evaluate("new Promise(requestAnimationFrame)")
    assert capture_canvas(page) != initial_image and "start" not in page.url

    with page.expect_download() as image:
        page.get_by_label("Save an image").click()
    assert image.value.path().read_bytes().startswith(b"\x89PNG")
    with page.expect_download() as video:
        page.get_by_label("Record a video").click()
        expect(page.locator(".player")).to_have_attribute("data-frame", re.compile(r"^([4-9]|\d\d)$"))
        page.get_by_label("Record a video").click()
    assert video.value.path().stat().st_size > 1000
