import assert from "node:assert";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";

test("a server on loopback", async () => {
  const server = createServer((_, response) => response.end("hello")).listen(0, "localhost");
  await once(server, "listening");
  try {
    const response = await fetch(`http://localhost:${server.address().port}/`);
    assert.equal(await response.text(), "hello");
  } finally {
    server.closeAllConnections();
    server.close();
  }
});
