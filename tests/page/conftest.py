import pytest


@pytest.fixture(scope="module")
def window(browser):
    """A tab opens much faster than a window, so a blank one keeps this open."""
    context = browser.new_context()
    context.new_page()
    return context


@pytest.fixture
def visit(browser, window, tmp_path):
    """Opens HTML from a file. The test fails on any console message, error or request."""
    pages, complaints = [], []

    def open_page(html, width=1366, height=657, **settings):
        path = tmp_path / f"page{len(pages)}.html"
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(**settings) if settings else window.new_page()
        page.set_viewport_size({"width": width, "height": height})
        pages.append(page)
        page.set_default_timeout(20_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda sent: sent.url == path.as_uri() or complaints.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert complaints == []


@pytest.fixture(scope="session")
def churn(examples):
    import gaintree

    return gaintree.train(examples / "churn.csv", "churn", max_leaves=8)


@pytest.fixture(scope="session")
def churn_page(churn):
    return churn.report().html


@pytest.fixture(scope="session")
def telco_pages(shared):
    """By `max_leaves`: the model and its page."""
    import gaintree

    path = shared / "raw/telco_churn.csv"
    models = {size: gaintree.train(path, "Churn", max_leaves=size) for size in (None, 24)}
    return {size: (model, model.report().html) for size, model in models.items()}
