import { execFile, spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";

export type Environment = Record<string, string>;

/** A program in a process group of its own, with all that it has printed. */
export class Running {
  readonly child: ChildProcessWithoutNullStreams;
  readonly status: Promise<number | null>;
  stdout = "";
  stderr = "";
  done = false;

  constructor(program: string, args: string[], env: Environment, cwd?: string) {
    this.child = spawn(program, args, { env, cwd, detached: true });
    this.child.stdout.on("data", (data) => (this.stdout += data));
    this.child.stderr.on("data", (data) => (this.stderr += data));
    this.child.stdin.on("error", () => {});
    this.status = once(this.child, "close").then(([status]) => {
      this.done = true;
      return status;
    });
  }

  async finished() {
    return { status: await this.status, stdout: this.stdout, stderr: this.stderr };
  }

  kill(signal: NodeJS.Signals = "SIGKILL") {
    try {
      if (!this.done && this.child.pid) process.kill(-this.child.pid, signal);
    } catch {
      // It had just ended by itself.
    }
  }
}

export async function output(program: string, args: string[], env: Environment) {
  return (await promisify(execFile)(program, args, { env })).stdout;
}

/** Retries until `attempt` neither throws nor gives something falsy. */
export async function until<T>(
  what: string,
  attempt: () => T | Promise<T>,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + 90_000;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await attempt();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error(`gave up waiting for ${what}`, { cause });
}
