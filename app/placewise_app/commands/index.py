"""`placewise index`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from placewise_app.commands.options import (
    DryRun,
    HomeFolder,
    Json,
    Server,
    admin_for,
    load_settings,
    message_dict,
    print_json,
    print_table,
)

app = typer.Typer(help="Build, list, roll back and prune releases.", no_args_is_help=True)


@app.command()
def refresh(
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", help="default, GeoNames dumps or your own places, by path or URL. Repeatable."),
    ] = None,
    metros: Annotated[Path | None, typer.Option(help="Your own metros: a CSV of metro and place_id.")] = None,
    aliases: Annotated[list[Path] | None, typer.Option(help="A file from `train aliases`. Repeatable.")] = None,
    models: Annotated[Path | None, typer.Option(help="A folder from `train encoder` and `train ranker`.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Drop the inputs given before.")] = False,
    if_missing: Annotated[bool, typer.Option("--if-missing", help="Do nothing if there is a release.")] = False,
    if_changed: Annotated[bool, typer.Option("--if-changed", help="Do nothing if no input has changed.")] = False,
    skip_gate: Annotated[bool, typer.Option("--skip-gate", help="Switch even if the gate fails.")] = False,
    as_json: Json = False,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Build a release, replay the alias edits, and switch every gateway to it. Prints its id.

    The sources, metros, aliases and models given to earlier builds stay until you replace them or pass --reset.
    """
    given = sources or ([] if server else load_settings().sources)
    with admin_for(server, home) as admin:
        if if_missing and (current := [each.id for each in admin.list_releases().releases if each.current]):
            return print(*current)
        response = admin.refresh(
            [source if source == "default" or "://" in source else _absolute(Path(source)) for source in given],
            metros_path=_absolute(metros),
            alias_paths=map(_absolute, aliases or ()),
            models_path=_absolute(models),
            reset_inputs=reset,
            only_if_changed=if_changed or if_missing,
            skip_gate=skip_gate,
        )
    vectors = f"{response.embedded_count:,} names embedded, {response.reused_count:,} reused"
    print(
        f"{response.release.place_count:,} places; {vectors}." if response.built else "No input has changed.",
        file=sys.stderr,
    )
    _report_vanished(response.vanished_place_count)
    print_json(message_dict(response)) if as_json else print(response.release.id)


@app.command("list")
def list_releases(as_json: Json = False, server: Server = None, home: HomeFolder = None) -> None:
    """List the stored releases, newest first."""
    with admin_for(server, home) as admin:
        releases = admin.list_releases().releases
    if as_json:
        for release in releases:
            print_json(message_dict(release))
        return
    rows = [
        [
            each.id,
            f"{each.place_count:,}" if each.place_count else "damaged",
            f"{each.size_bytes / 1e6:,.0f}",
            "current" if each.current else f"{each.last_use_time.ToDatetime():%Y-%m-%d %H:%M} UTC",
        ]
        for each in releases
    ]
    print_table(["release", "places", "MB", "last used"], rows)


@app.command()
def rollback(
    release: Annotated[str, typer.Argument(help="Any stored release.", show_default="the one before the current")] = "",
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Switch to a stored release, with every alias edit replayed. Prints its id."""
    with admin_for(server, home) as admin:
        response = admin.rollback(release)
    _report_vanished(response.vanished_place_count)
    print(response.release.id)


@app.command()
def prune(
    keep: Annotated[
        int | None, typer.Option(min=1, max=2**31 - 1, help="The newest to keep.", show_default="3")
    ] = None,
    dry_run: DryRun = False,
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Delete old releases that no gateway has used within the grace period. Prints their ids."""
    with admin_for(server, home) as admin:
        response = admin.prune(keep or 0, validate_only=dry_run)
    for release_id in response.in_use_ids:
        print(f"Keeping {release_id}: it was in use within PLACEWISE_PRUNE_GRACE_H.", file=sys.stderr)
    for release_id in response.pruned_ids:
        print(release_id)


@app.command()
def changes(
    old: Annotated[str, typer.Argument(metavar="[FROM]", show_default="the release served before TO")] = "",
    new: Annotated[str, typer.Argument(metavar="[TO]", show_default="the current release")] = "",
    server: Server = None,
    home: HomeFolder = None,
) -> None:
    """Print each place that was added, removed or given other ancestors, as a line of JSON."""
    with admin_for(server, home) as admin:
        for change in admin.compare_releases(old, new):
            print_json(message_dict(change))


def _absolute(path: Path | None) -> str:
    """The indexer has its own working folder."""
    return str(path.expanduser().absolute()) if path else ""


def _report_vanished(count: int) -> None:
    if count:
        print(
            f"This release lacks {count:,} of the edited places: see `placewise alias list --vanished`.",
            file=sys.stderr,
        )
