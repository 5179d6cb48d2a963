import { listen } from "@tauri-apps/api/event";
import { asFailure, call } from "./api";
import type { Change, News, Route, Saved } from "./bindings";

export type Page =
  | Route
  | { page: "activity" }
  | { page: "global" }
  | { page: "project"; folder: string }
  | { page: "doctor" };

interface Toast extends Saved {
  failed: boolean;
}

class Store {
  page = $state.raw<Page>({ page: "activity" });
  toast = $state.raw<Toast>();
  /** Each counts up when the app says that its subject has changed. */
  news = $state({ activity: 0, settings: 0 });
}

export const store = new Store();

export async function connect() {
  await listen<News>("news", ({ payload }) => {
    if (payload === "route") void followRoute();
    else store.news[payload]++;
  });
  await followRoute();
}

async function followRoute() {
  store.page = (await call("take_route")) ?? store.page;
}

/** Does something that has no field to fail beside. Resolves to whether it worked. */
export async function attempt(action: Promise<unknown>): Promise<boolean> {
  try {
    await action;
    return true;
  } catch (error) {
    store.toast = { message: asFailure(error).message, undo: null, failed: true };
    return false;
  }
}

export async function announce(saving: Promise<Saved>) {
  store.toast = { ...(await saving), failed: false };
}

/** Rejects, so that a form can show the cause. */
export function submit(project: string | null, change: Change) {
  return announce(call("change_scope", { project, change }));
}

export function edit(project: string | null, change: Change) {
  return attempt(submit(project, change));
}

export async function undo() {
  const id = store.toast?.undo;
  if (typeof id === "number" && (await attempt(call("undo_change", { id })))) {
    store.toast = { message: "Undone.", undo: null, failed: false };
  }
}

/** Shows a project's page, adding it first if it is new. */
export async function openProject(folder: string) {
  const saved = await call("change_scope", { project: folder, change: { kind: "addProject" } });
  if (saved.undo !== null) store.toast = { ...saved, failed: false };
  store.page = { page: "project", folder };
}

export function chooseProject() {
  return attempt(
    call("choose_project").then((folder) => (folder ? openProject(folder) : undefined)),
  );
}
