"""Images that let the CLI's legacy backend start a real database on the tests' engine."""

from pathlib import Path

from supabase_evals.sandbox.docker.cli_images import cli_images
from supabase_evals.sandbox.staging import script

CONTEXT = Path(__file__).with_name("legacy_image")


def provide_legacy_images(engine, cli):
    """Tag one stand-in with every name that this release of the CLI asks for."""
    arguments = {"BASE_IMAGE": engine.base_image, "FIRST_BOOT_SQL": script("first-boot.sql")}
    image, _ = engine.client.images.build(
        path=str(CONTEXT), buildargs=arguments, rm=True, forcerm=True
    )
    for names in cli_images(cli, {}):
        if "@" not in names[0]:  # The managed stack pins digests, which no stand-in can have.
            image.tag(*names[0].split(":"))
