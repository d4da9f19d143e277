import subprocess


def test_racing_pushes_all_land_and_a_repeat_adds_nothing(project, tmp_path):
    subprocess.run(["git", "init", "--quiet", "--bare", tmp_path / "origin"], check=True)
    for machine in "abc":
        project.write(f"{machine}/corpus/index.yaml", "cases: {bug: {command: ['true']}}")
        subprocess.run(f"git init -q; git remote add origin {tmp_path}/origin", shell=True, cwd=project.root / machine)
        project.call("gpuregress", "run", cwd=machine)
    pushes = [project.start("gpuregress", "runs", "push", cwd=machine) for machine in "abc"]
    assert {push.communicate()[0] for push in pushes} == {"Added 1 run file to the branch gpuregress-history.\n"}
    assert "Added 0 run files" in project.call("gpuregress", "runs", "push", cwd="a").output
    project.env["GIT_DIR"] = str(project.root / "b/.git")  # as in a hook
    assert "3 run files" in project.call("gpuregress", "runs", "pull", cwd="b").output
    assert not [*project.root.glob("b/.git/refs/heads/*"), *project.root.glob("b/.git/shallow")]
    del project.env["GIT_DIR"]
    assert "3 run files" in project.call("gpuregress", "runs", "pull", cwd="b").output
    assert "(0 of 3 results)" in project.call("gpuregress", "history", "bug", cwd="b").output
    assert project.call("gpuregress", "runs", "pull").status == 4
