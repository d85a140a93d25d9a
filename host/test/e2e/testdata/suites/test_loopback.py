import functools
import http.server
import threading
import urllib.request


def test_a_server_on_loopback(tmp_path):
    (tmp_path / "greeting").write_text("hello")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}/greeting") as response:
            assert response.read() == b"hello"
