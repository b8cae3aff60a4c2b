import threading
from concurrent.futures import ThreadPoolExecutor

from supabase_evals.sandbox.scratch import PREFIX, scratch_folder, sweep_scratch


def test_a_sweep_removes_dead_folders_and_follows_no_link(tmp_path):
    (tmp_path / "kept/inside").mkdir(parents=True)
    (tmp_path / f"{PREFIX}link").symlink_to("kept")
    (tmp_path / f"{PREFIX}dead").mkdir()
    (tmp_path / f"{PREFIX}dead/outward").symlink_to("../kept")
    sweep_scratch(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"kept", f"{PREFIX}link"}
    assert (tmp_path / "kept/inside").exists()


def test_a_sweep_never_takes_a_folder_that_is_in_use_or_being_made(tmp_path):
    done = threading.Event()

    def sweep():
        while not done.is_set():
            sweep_scratch(tmp_path)

    with ThreadPoolExecutor() as pool:
        sweeping = pool.submit(sweep)
        try:
            for _ in range(200):
                with scratch_folder(tmp_path) as folder:
                    (folder / "file").write_text("mine")
                    assert (folder / "file").read_text() == "mine"
        finally:
            done.set()
        sweeping.result()
