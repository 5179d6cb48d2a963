import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import type { Desktop } from "./desktop";

/** A loopback server that says hello. Gives `localhost:PORT`. */
export async function helloServer() {
  const server = createServer((_, response) => response.end("hello")).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `localhost:${(server.address() as AddressInfo).port}`;
}

/** A program named claude that says whether it can read claude's log-in. */
export function installAgent(desktop: Desktop) {
  const login = desktop.write(".claude/login", "logged in\n");
  desktop.write(
    "bin/claude",
    `#!/bin/sh\ncat '${login}' 2>/dev/null || echo 'logged out'\n`,
    0o755,
  );
}
