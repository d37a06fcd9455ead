"""The HTTP and WebSocket service, on FastAPI and uvicorn, which the extra `serve` installs."""
