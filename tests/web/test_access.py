"""Who sees a private repository, and signing in."""

from cachetools import TTLCache
from yarl import URL

from bot.github.auth import FixedToken
from bot.github.transport import Cached
from bot.sandbox.github import GitHub
from tests.conformance import assert_conforms

PAGES = ("", "/trunk", "/pulls", "/pull/1", "/pull/2", "/flaky", "/skips", "/merges", "/nonsense", "/trunk?bad=1")


async def assert_hidden(get):
    for path in (*PAGES, "/trunk.json", "/pull/1.json"):
        hidden, unknown = await get(f"/acme/widget{path}"), await get(f"/other/unheard-of{path}")
        assert (hidden.status, hidden.text) == (404, unknown.text)
        assert {**hidden.headers, "Date": ""} == {**unknown.headers, "Date": ""}
    assert "widget" not in (await get("/")).text + (await get("/index.json")).text


async def test_a_private_repository_shows_only_to_those_who_can_read_it(site):
    async with site(private=True) as (stage, get):
        await stage.play("- open: {pr: 1, title: A secret plan}")
        await assert_hidden(get)
        await get.sign_in("outsider")
        await assert_hidden(get)

        await get.sign_in("author")
        stage.github.requests.clear()
        assert "A secret plan" in (await get("pull/1")).text
        assert (await get("/ACME/Widget/pull/1.json")).json["title"] == "A secret plan"
        assert [request.account for request in stage.github.requests] == [stage.github.user("author").id]
        assert (await get("/index.json")).json["repositories"] == [{"name": "acme/widget", "private": True}]

        await stage.restart()
        assert (await get("pull/1")).status == 200
        del stage.repo.roles["author"]
        stage.github.advance(61)
        await stage.sweep()
        await assert_hidden(get)


async def test_a_viewers_token_stays_out_of_the_shared_cache(site, monkeypatch):
    stored = []
    store = TTLCache.__setitem__
    monkeypatch.setattr(TTLCache, "__setitem__", lambda *entry: (stored.append(entry[1:]), store(*entry)))
    async with site(private=True) as (_, get):
        await get.sign_in("author")
        assert (await get("trunk")).status == 200
        assert "widget" in (await get("/")).text
    credentials = [key[0]._credentials for key, value in stored if isinstance(value, Cached)]
    assert credentials
    assert not any(isinstance(one, FixedToken) for one in credentials)


async def test_an_outage_tells_no_more_than_a_404(site):
    async with site(private=True) as (stage, get):
        await get.sign_in("outsider")
        stage.github.fail("GET /repos/", 502, times=100)
        hidden, unknown = await get("trunk"), await get("/acme/other/trunk")
        assert (hidden.status, hidden.text) == (503, unknown.text)


async def test_a_repository_is_hidden_once_it_may_be_private(site):
    async with site() as (stage, get):
        await stage.play("- open: {pr: 1}")
        assert (await get("pull/1")).status == 200

        stage.github.fail("GET /installation/repositories", 403, times=100)
        stage.repo.set_private(True)
        await stage.settle()
        await assert_hidden(get)

        stage.github.faults.clear()
        stage.repo.set_private(False)
        await stage.settle()
        assert (await get("pull/1")).status == 200

        stage.repo.set_private(True)
        stage.github.webhooks.queue.clear()
        await stage.sweep()
        await assert_hidden(get)

        stage.repo.set_private(False)
        stage.github.suspend(stage.repo.installation)
        await stage.settle()
        await assert_hidden(get)


async def test_an_enterprise_server_shows_nothing_without_a_sign_in(site):
    async with site(github=GitHub(enterprise=True)) as (_, get):
        await assert_hidden(get)
        await get.sign_in("passerby")
        assert (await get("trunk")).status == 200


async def test_signing_in_returns_to_the_page_and_to_no_other_site(site):
    async with site() as (stage, get):
        home = stage.server.url
        for referrer, path in {
            f"{home}/acme/widget/trunk?q=a+b": "/acme/widget/trunk?q=a+b",
            f"{home}.example.org/page": "/",
            f"{home}@example.org/page": "/",
            "https://example.org/page": "/",
            f"{home}/auth/callback?code=1": "/",
            f"{home}/{'a' * 4000}": "/",
        }.items():
            answer = await get.sign_in("author", Referer=referrer)
            assert answer.headers["Location"] == home + path
        [cookie] = [line for line in answer.headers.getall("Set-Cookie") if line.startswith("checkup-session")]
        assert "HttpOnly" in cookie and "SameSite=Lax" in cookie
        assert not any(token in cookie for token in stage.github.tokens)


async def test_a_sign_in_that_this_browser_did_not_finish_gives_no_session(site):
    async with site(private=True) as (_, get):
        callback = await get.authorize("author")
        assert (await get(str(URL(callback).update_query(state="é")))).status == 400
        assert (await get(str(URL(callback).update_query(code="made-up")))).status == 502
        assert (await get(await get.authorize(""))).status == 403
        get.session.cookie_jar.clear()
        assert (await get(callback)).status == 400
        assert (await get("trunk", Cookie="checkup-session=gAAAAAé")).status == 404


async def test_a_session_ends_with_signing_out_or_with_its_token(site):
    async with site(private=True, github=GitHub(record=True)) as (stage, get):
        await get.sign_in("author")
        [cookie] = get.session.cookie_jar
        assert (await get("/auth/sign-out", "POST")).status == 303
        assert not len(get.session.cookie_jar)
        assert (await get("trunk", Cookie=f"{cookie.key}={cookie.value}")).status == 404

        await get.sign_in("author")
        assert "widget" in (await get("/")).text
        await get.sign_in("author")
        stage.github.tokens = {text: token for text, token in stage.github.tokens.items() if token.installation}
        index = await get("/")
        assert index.status == 200 and "widget" not in index.text and "Sign out" not in index.text
        assert not len(get.session.cookie_jar)
        assert_conforms(stage.github)


async def test_behind_a_proxy_links_keep_its_path_and_cookies_need_https(site):
    async with site(settings={"public_url": "https://ci.example.org/checkup"}) as (_, get):
        text = (await get("trunk")).text
        assert 'href="/checkup/acme/widget/flaky"' in text and 'href="/checkup/-/static/pages.css' in text
        started = await get("/auth/sign-in")
        assert URL(started.headers["Location"]).query["redirect_uri"] == "https://ci.example.org/checkup/auth/callback"
        assert started.headers["Set-Cookie"].startswith("__Host-") and "Secure" in started.headers["Set-Cookie"]


async def test_without_a_client_secret_the_404_says_what_is_missing(site):
    async with site(private=True, settings={"client_secret": None}) as (_, get):
        await assert_hidden(get)
        assert "GITHUB_CLIENT_SECRET" in (await get("trunk")).text
