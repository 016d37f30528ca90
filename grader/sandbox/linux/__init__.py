"""The kernel's part of the confinement: Landlock, seccomp and inotify."""
