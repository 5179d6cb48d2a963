// Generated from src-tauri by `scripts/lint-ui --fix`. Do not edit.

export type Access = "read" | "write" | "exec" | "connect";

export type Answer = "thisProject" | "everywhere" | "once" | "no" | "thisRun" | "always" | "deny";

export type Category = "read" | "write" | "exec" | "network" | "mach" | "ipc" | "other";

/**
 * A `null` value removes the scope's own setting, so that it inherits again.
 */
export type Change = { "kind": "agent", name: string, allow: boolean | null, } | { "kind": "volume", host: string, target: string | null, mode: Mode, } | { "kind": "removeVolume", host: string, } | { "kind": "disableVolume", host: string, } | { "kind": "variable", name: string, value: string | null, } | { "kind": "deny", access: Access, path: string, on: boolean, } | { "kind": "networkMode", mode: NetworkMode | null, } | { "kind": "host", pattern: string, allow: boolean | null, } | { "kind": "addProject" } | { "kind": "removeProject" };

export type Check = { group: string, name: string, status: CheckStatus, detail: string | null, fix: string | null, };

export type CheckStatus = "held" | "failed" | "unavailable" | "note";

export type Checkup = {
/**
 * The command that ran.
 */
program: string, report: Report,
/**
 * As it was printed, for a bug report.
 */
json: string, };

/**
 * A denial, or a folder of them.
 */
export type DenialItem = { key: string, category: Category, target: string, process: string, count: number, rule: string,
/**
 * Why nothing is offered, and what to do instead.
 */
explanation: string | null, guarded: boolean, offer: Offer | null,
/**
 * The setting that has allowed it since.
 */
allowedBy: string | null,
/**
 * The exact target, for muting.
 */
muteTarget: string, mutedBy: MuteKey | null, members: Array<DenialItem>, };

export type DenyValue = Access;

/**
 * A message for the user, and the input that it belongs beside.
 */
export type Failure = { message: string, field: Field | null, };

/**
 * A form's input other than its first, where a message goes by default.
 */
export type Field = "target";

/**
 * Handed back as it was shown, so that exactly that is saved.
 */
export type Grant = { "kind": "path", access: Access, path: string, } | { "kind": "host", host: string, };

export type HostContact = { host: string, count: number, };

export type HostRow = { pattern: string, allow: boolean, origin: string, };

/**
 * A setting as this scope has it, and as it would inherit it.
 */
export type Layered<T> = {
/**
 * As written in the file, to be handed back. Show `label` instead.
 */
name: string, label: string, own: Sourced<T> | null, inherited: Sourced<T> | null,
/**
 * An inherited volume that this project has switched off.
 */
cancelled: boolean, problem: string | null, };

export type Mode = "ro" | "rw" | "rx" | "rwx";

export type ModeValue = NetworkMode;

export type MuteKey = { project: string | null, category: Category, target: string, };

export type MuteRow = { mute: MuteKey, category: Category, target: string, inherited: boolean, };

export type NetworkMode = "open" | "ask" | "allowlist" | "local" | "off";

/**
 * What the window should fetch again. It is told, and never polls.
 */
export type News = "activity" | "settings" | "route";

export type Offer = { grant: Grant, shown: string,
/**
 * The guard that a grant to write would lift.
 */
writeGuard: string | null, };

export type Probe = "read" | "write" | "exec" | "net";

export type ProjectEntry = { missing: boolean,
/**
 * The exact path, to be handed back. Show `path` instead.
 */
folder: string, name: string, path: string, };

/**
 * A project's folder, and how to show it.
 */
export type ProjectName = {
/**
 * The exact path, to be handed back. Show `path` instead.
 */
folder: string, name: string, path: string, };

export type Projects = { file: string,
/**
 * `None` while the file can't be read at all.
 */
entries: Array<ProjectEntry> | null,
/**
 * What is wrong with the file, each with its line.
 */
problems: Array<string>, };

export type QuestionCard = { id: QuestionId, title: string, detail: string,
/**
 * Each with its label.
 */
answers: Array<[Answer, string]>, };

/**
 * Runs number their own questions, so the connection is part of a question's name.
 */
export type QuestionId = { connection: number, number: number, };

export type Reach = { grants: Array<RuleRow>, denies: Array<RuleRow>, guards: Array<RuleRow>, networkMode: NetworkMode, networkOrigin: string, hosts: Array<HostRow>,
/**
 * What `leash` would warn of at the start.
 */
warnings: Array<string>, };

export type Report = { version: string, platform: string, ok: boolean, checks: Array<Check>, };

/**
 * A page that the app asks the window to show.
 */
export type Route = { "page": "welcome" } | { "page": "run", id: string, denial: string | null, };

export type RuleRow = { path: string,
/**
 * What a grant really gives there, or what a restriction really stops.
 */
rights: Array<Access>, origin: string, };

export type RunDetail = { denials: Array<DenialItem>,
/**
 * Denials beyond the journal's bounds.
 */
dropped: number, hosts: Array<HostContact>, };

export type RunState = { "kind": "running" } | { "kind": "ended", status: number, endedMs: number, } | { "kind": "lost" };

export type RunSummary = { id: string, name: string, command: string, project: ProjectName, startedMs: number, state: RunState,
/**
 * Distinct denials that are not muted.
 */
blocked: number,
/**
 * Why denials could not be seen.
 */
unavailable: string | null, };

/**
 * What a change did, as a sentence.
 */
export type Saved = { message: string,
/**
 * Absent when things were so already.
 */
undo: number | null, };

export type ScopePage = { agents: Array<Layered<boolean>>, volumes: Array<Layered<VolumeValue>>,
/**
 * Values stay in the app until one is revealed.
 */
variables: Array<Layered<null>>, denies: Array<Layered<DenyValue>>, networkMode: Layered<ModeValue>,
/**
 * True allows the host, and false denies it.
 */
hosts: Array<Layered<boolean>>, mutes: Array<MuteRow>, };

export type Sourced<T> = { value: T, origin: string, };

export type Status = { version: string, isMac: boolean,
/**
 * Where the `leash` command is installed.
 */
tool: string | null, launchesAtLogin: boolean, troubles: Array<string>, questions: Array<QuestionCard>, };

export type Verdict = { allowed: boolean, subject: string,
/**
 * What `leash why` prints, each line with its label.
 */
details: Array<[string, string]>, };

export type VolumeValue = { mode: Mode, target: string | null, missing: boolean, };

export type Commands = {
  get_status: { args: [], result: Status },
  take_route: { args: [], result: Route | null },
  set_launch_at_login: { args: [{ on: boolean }], result: null },
  install_tool: { args: [], result: string },
  run_doctor: { args: [], result: Checkup },
  list_runs: { args: [], result: Array<RunSummary> },
  get_run: { args: [{ id: string }], result: RunDetail },
  mark_seen: { args: [], result: null },
  stop_run: { args: [{ id: string }], result: null },
  answer: { args: [{ id: QuestionId, answer: Answer }], result: null },
  allow: { args: [{ project: string | null, grant: Grant }], result: Saved },
  mute: { args: [{ mute: MuteKey }], result: Saved },
  unmute: { args: [{ mute: MuteKey }], result: Saved },
  undo_change: { args: [{ id: number }], result: null },
  list_projects: { args: [], result: Projects },
  get_scope: { args: [{ project: string | null }], result: ScopePage },
  reveal_variable: { args: [{ project: string | null, name: string }], result: string },
  change_scope: { args: [{ project: string | null, change: Change }], result: Saved },
  choose_project: { args: [], result: string | null },
  choose_path: { args: [{ project: string | null, folder: boolean }], result: string | null },
  get_reach: { args: [{ project: string, agent: string | null }], result: Reach },
  check_reach: { args: [{ project: string, agent: string | null, probe: Probe, target: string }], result: Verdict },
};
