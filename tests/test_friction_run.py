def test_without_docker_a_plain_start_puts_the_docker_error_first(project):
    project.add_eval(reference="supabase init\nsupabase start\nsupabase migration up\n")
    project.add_experiment("absent", docker="absent")
    project.add_experiment("nodaemon", docker="no-daemon")
    project.cli("run", "--sandbox", "embedded")
    absent, nodaemon = (arm["commands"] for arm in project.json("friction"))
    for commands, said in ((absent, "docker: command not found"), (nodaemon, "Docker daemon")):
        assert [row["command"] for row in commands] == ["supabase start", "supabase migration up"]
        assert said in commands[0]["errors"][0]["message"]
        assert commands[0]["tried_next"] == [{"action": "supabase migration up", "count": 1}]
