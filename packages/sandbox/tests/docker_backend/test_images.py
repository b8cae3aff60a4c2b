"""Building the sandbox's image, and pulling the CLI's from a registry on the engine's loopback."""

import io
import threading

import pytest

from supabase_evals.sandbox import SandboxError, SandboxSpec
from supabase_evals.sandbox.docker import DockerBackend, images
from supabase_evals.sandbox.releases import install_cli
from tests.support.sandboxes import eventually, scripted_cli, sh

pytestmark = pytest.mark.xdist_group("docker")

MIRROR = "127.0.0.1:5000"
REGISTRY = """
const config = JSON.stringify({ os: "linux", rootfs: { type: "layers", diff_ids: [] } });
const digest = "sha256:" + require("crypto").createHash("sha256").update(config).digest("hex");
const mediaType = "application/vnd.docker.distribution.manifest.v2+json";
const blob = { mediaType: "application/vnd.docker.container.image.v1+json", digest };
http.createServer(({ url }, response) => {
  console.log(url);
  if (url.includes("/silent/")) return;
  response.writeHead(url.includes("/missing/") ? 404 : 200, { "content-type": mediaType });
  const manifest = JSON.stringify({ schemaVersion: 2, mediaType, config: blob, layers: [] });
  response.end(url.includes("/blobs/") ? config : manifest);
}).listen(5000, "127.0.0.1", () => console.log("ready"));
"""


@pytest.fixture
def registry(on_engine):
    client = on_engine.client
    server = client.containers.run(
        on_engine.base_image, ["node", "-e", REGISTRY], network_mode="host", detach=True
    )
    eventually(lambda: b"ready" in server.logs())
    yield server
    for image in client.api.images(f"{MIRROR}/supabase/*", quiet=True):
        client.api.remove_image(image, force=True)


def spec_that_needs(name, folder, **options):
    cli = scripted_cli(folder, f"exit\nFROM vendor/{name}:1.0 AS pg\nFROM x/missing:1 AS migra")
    env = {"SUPABASE_INTERNAL_IMAGE_REGISTRY": MIRROR}
    return SandboxSpec("available", cli, env=env, **{"network": True, **options})


@pytest.mark.parametrize("version", ["2.117.0", "2.121.0", "3.5.0"])
def test_a_real_release_names_one_image_for_each_service(version):
    listed = images.cli_images(install_cli(version, "amd64"), {})
    repositories = [hosted.rpartition("/")[2].partition(":")[0] for hosted, _ in listed]
    assert len(repositories) == len(set(repositories)) == 14
    assert {"postgres", "kong", "gotrue"} < set(repositories)


def test_an_image_is_pulled_once_and_never_for_an_offline_trial(engine, registry, tmp_path):
    DockerBackend().prepare(spec_that_needs("good", tmp_path, network=False))
    assert registry.logs() == b"ready\n"
    DockerBackend().prepare(spec_that_needs("good", tmp_path))
    assert engine.client.api.images(f"{MIRROR}/supabase/good:1.0")
    registry.kill()
    DockerBackend().prepare(spec_that_needs("good", tmp_path))


@pytest.mark.parametrize(("name", "cause"), [("missing", ""), ("silent", "no progress")])
def test_a_pull_that_fails_or_hangs_is_an_error(registry, tmp_path, monkeypatch, name, cause):
    backend = DockerBackend()
    backend.prepare(SandboxSpec("available"))
    if name == "silent":
        monkeypatch.setattr(images, "SILENCE_SEC", 1)
    with pytest.raises(SandboxError, match=f"Pulling {MIRROR}/supabase/{name}:1.0: {cause}"):
        backend.prepare(spec_that_needs(name, tmp_path))


def test_abort_ends_a_pull(registry, tmp_path):
    backend = DockerBackend()

    def abort_midway():
        eventually(lambda: b"/silent/" in registry.logs())
        backend.abort()

    threading.Thread(target=abort_midway).start()
    with pytest.raises(SandboxError, match=r"Pulling .* stopped"):
        backend.prepare(spec_that_needs("silent", tmp_path))


def build_base(engine, step):
    dockerfile = io.BytesIO(f"FROM {engine.base_image}\nRUN {step}".encode())
    engine.client.images.build(fileobj=dockerfile, tag="my-base", rm=True)


def test_a_changed_base_gives_a_new_image_without_its_container_tools(on_engine):
    for word in ("old", "new"):
        build_base(on_engine, f"echo {word} | tee /word /usr/local/sbin/podman")
        with DockerBackend("my-base").start(SandboxSpec()) as sandbox:
            assert sh(sandbox, "cat /word /usr/local/sbin/podman").stdout == f"{word}\n"


def test_a_build_that_fails_shows_its_last_output(on_engine):
    build_base(on_engine, "rm /usr/bin/git /usr/bin/apt-get")
    with pytest.raises(SandboxError, match=r"(?s)Building .* my-base.*apt-get: not found"):
        DockerBackend("my-base").prepare(SandboxSpec())
