"""What runs in the fork server and beside student code. Nothing that it says is trusted."""
