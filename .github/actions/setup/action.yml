name: Set up
description: Python for ./noxw and, for jobs that run sandboxes, user namespaces.
inputs:
  sandboxes:
    description: Whether the job starts sandboxes.
    default: "false"
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.12"
    # Ubuntu 24.04 denies unprivileged programs the user namespaces that bubblewrap needs.
    - if: inputs.sandboxes == 'true'
      shell: bash
      run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
