"""The profile's pilots: each held against physics and the model, the latest of them, and the speeds that follow."""
