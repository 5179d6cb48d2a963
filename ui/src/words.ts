import type { Access, Category, Mode, NetworkMode, RunSummary } from "./bindings";

export const categories: Record<Category, string> = {
  read: "Read",
  write: "Write",
  exec: "Run",
  network: "Network",
  mach: "Service",
  ipc: "IPC",
  other: "Other",
};

export const accesses: Record<Access, string> = {
  read: "Read",
  write: "Write",
  exec: "Run",
  connect: "Sockets",
};

export const modes: [Mode, string][] = [
  ["ro", "Read Only"],
  ["rw", "Read & Write"],
  ["rx", "Read & Run"],
  ["rwx", "Read, Write & Run"],
];

export const networkModes: Record<NetworkMode, { name: string; meaning: string }> = {
  open: { name: "Open", meaning: "Every host that is not denied." },
  ask: { name: "Ask", meaning: "The allowed hosts. Leash asks you about any other." },
  allowlist: { name: "Allowlist", meaning: "Only the allowed hosts." },
  local: { name: "Local", meaning: "Only this computer’s loopback." },
  off: { name: "Off", meaning: "No network at all." },
};

export function count(number: number, noun: string) {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

export function sentence(text: string) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

const time = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const both = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function shortMoment(ms: number) {
  const isToday = new Date(ms).toDateString() === new Date().toDateString();
  return (isToday ? time : day).format(ms);
}

export function moment(ms: number) {
  return both.format(ms);
}

function duration(ms: number) {
  const minutes = Math.floor(ms / 60_000);
  if (ms < 1000) return "under a second";
  if (minutes < 1) return `${Math.floor(ms / 1000)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function outcome({ state, startedMs }: RunSummary) {
  if (state.kind === "running") return "Running";
  if (state.kind === "lost") return "Ended without a record";
  const took = duration(state.endedMs - startedMs);
  return state.status === 0 ? `Finished in ${took}` : `Exit status ${state.status} after ${took}`;
}
