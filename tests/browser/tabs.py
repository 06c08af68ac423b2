from tests.user import User


def other_tab(page, served):
    """Another tab of the page's browser, with no window of its own."""
    cookies = {cookie["name"]: cookie["value"] for cookie in page.driver.get_cookies()}
    return User(served, cookies["sciviz-user"])
