"""What the tests share: a scratch home, and real bars and clients to run in it."""
