"""The screens, behind their guards."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.httpsredirect import HTTPSRedirectMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from edgeface.web import changes
from edgeface.web.guard import Guard
from edgeface.web.request import PageRequest
from edgeface.web.routes import outcome, problem, to_login
from edgeface.web.screens import archives, camera, doors, login, people, settings, sorting, visits
from edgeface.web.site import Site

MODULES = archives, camera, changes, doors, login, people, settings, sorting, visits
ROUTES = [Route("/outcome", outcome), *(route for each in MODULES for route in each.routes)]


def make_app(site: Site, is_encrypted: bool) -> Starlette:
    middleware = [Middleware(Guard, site, {route.path for route in ROUTES})]
    middleware += [Middleware(HTTPSRedirectMiddleware)] * is_encrypted
    handlers = {404: _no_route, 405: _no_route}
    app = Starlette(routes=ROUTES, middleware=middleware, exception_handlers=handlers)
    app.state.site, app.router.redirect_slashes = site, False
    return app


def _no_route(http: Request, _: Exception) -> Response:
    request = PageRequest(http)
    return problem(request, 404, "There is no such page.") if request.session else to_login(request)
