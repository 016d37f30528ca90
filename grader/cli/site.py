"""Commands for the course's site."""

import signal
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.terminal import here, say, short
from grader.errors import GraderError

if TYPE_CHECKING:
    from socket import socket

    from grader.course.links import LinkChanges

app = typer.Typer()

LOCAL = "127.0.0.1"
Port = Annotated[int, typer.Option(min=0, max=65535, help="The site's port. 0 takes a free one.")]


@app.command()
def links(
    roster: Annotated[
        Path | None, typer.Option(help="A sheet with an id column, or an LMS export.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="The address at which people reach the site.")
    ] = None,
    staff: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Print a link for a member of staff.")
    ] = None,
    replace: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Give this person a new link, and end the old one."),
    ] = None,
    revoke: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="End this person's access.")
    ] = None,
) -> None:
    """Make the personal links with which people sign in to the site."""
    from grader.course.links import changing_links, sheet_path
    from grader.lms.roster import read_class_sheet

    if not (roster or url or staff or replace or revoke):
        raise GraderError("Give --roster FILE and --url BASE, or --staff, --replace or --revoke.")
    course = here()
    listed = read_class_sheet(roster, course.settings.encoding) if roster else None
    with changing_links(course, url) as changes:
        changes.enrol(listed.names if listed else {})
        members = [changes.add_staff(name) for name in staff or ()]
        renewed = [changes.renew(person) for person in replace or ()]
        revoked = [changes.revoke(person) for person in revoke or ()]
    for person in dict.fromkeys([*members, *renewed]):
        if link := changes.new.get(person):
            say(f"{person}: {link}")
        else:
            say(f"{person} was given a link before. For a new one, use --replace.")
    say(*(f"{person} can no longer sign in." for person in revoked))
    if listed:
        say(*listed.sheet.notices)
        _say_some(
            changes.not_in(listed.names), "are not on this roster, and keep access until --revoke"
        )
        _say_some(changes.revoked_in(listed.names), "were revoked, and stay so until --replace")
    if listed or url:
        _describe_sheet(changes, short(sheet_path(course)))


def _describe_sheet(changes: "LinkChanges", sheet: Path) -> None:
    if not changes.links.students:
        return
    lost = [x.id for x in changes.links.students if not changes.link_of(x)]
    _say_some(lost, f"have links that still work but are no longer in {sheet}. See --replace")
    new = sum(x.id in changes.new for x in changes.links.students)
    say(
        f"Wrote {sheet}. Students: {len(changes.links.students)}. New links: {new}.",
        "Send each student their own link only: it is their password.",
    )


def _say_some(students: list[str], remark: str) -> None:
    if students:
        more = f" and {len(students) - 10} more" if len(students) > 10 else ""
        say(f"These students {remark}: {', '.join(students[:10])}{more}.")


@app.command()
def serve(
    port: Port = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOCAL,
) -> None:
    """Run the site where students fetch work, hand it in and practise."""
    from grader.course.site.practice.listing import check_practice
    from grader.store.sign_in import Links
    from grader.web.server import listen

    course = here()
    notes = check_practice(course)
    if not Links(course).people:
        notes.append("Nobody can sign in yet. Run `grader links`.")
    if not any(x.opens for x in course.settings.assignments.values()):
        notes.append("Students see no assignment yet. Set `opens` for one in course.toml.")
    with listen(host, port) as listener:
        if not ip_address(listener.getsockname()[0]).is_loopback:
            notes.append("Links and work cross the network in the clear. Put an HTTPS proxy first.")
        serve_until_stopped(Path.cwd(), listener, notes)


def serve_until_stopped(folder: Path, listener: "socket", notes: list[str]) -> None:
    import logging

    from grader.web.server import address_of, prepared
    from grader.web.site import Site

    logging.basicConfig(format="%(asctime)s %(message)s")
    # Uvicorn finishes the requests that are under way, and then raises the signal again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), prepared(Site(folder)) as server:
        say(*notes, f"Serving {folder} at {address_of(listener)} until you press Ctrl-C.")
        sys.stdout.flush()
        server.run([listener])
    say("Stopped.")
