import { execFile } from "node:child_process";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { buildSandbox, launchSandbox, type SandboxOptions } from "../../src/cli/sandbox-process.ts";

/** A managed object in govmomi's JSON form: the API's property names, with `_typeName` on every data object. */
// biome-ignore lint/suspicious/noExplicitAny: tests reach into objects of hundreds of API types.
export type ServerObject = Record<string, any>;

export interface LoggedRequest {
  protocol: "soap" | "pbm" | "vsan" | "rest" | "http";
  /** A SOAP method's name, or "VERB /path?query". */
  method: string;
  body?: string;
  /** 0 while unanswered, or if the connection was dropped. */
  status: number;
  requestBytes: number;
  responseBytes: number;
}

export type InjectedAction =
  /** The call fails with this fault, such as "TaskInProgress". */
  | { fault: string; message?: string }
  /** The call returns a task, which does nothing and fails with this fault. */
  | { taskFault: string; message?: string }
  | { status: number }
  /** The connection closes before the server acts ("request"), or after it ("reply"). */
  | { drop: "request" | "reply" }
  /**
   * Waits for `release()`: before acting ("request"); after acting, before answering ("reply"); with the task running
   * and cancellable, before its work ("task"); or with the task running and its work done ("result").
   */
  | { hold: "request" | "reply" | "task" | "result" };

export interface Injection {
  /** A SOAP method's name, or a part of "VERB /path?query". Any request if left out. */
  method?: string;
  bodyIncludes?: string;
  /** The first matching request to affect, counted from 1 and from now. */
  nth?: number;
  /** How many in a row; 1 if left out. */
  times?: number;
  action: InjectedAction;
}

/** A missing privilege. `object` (a moid) alone hides the whole object; with `method` or `property` it narrows them. */
export interface Ban {
  method?: string;
  property?: string;
  object?: string;
  privilegeId?: string;
}

/** A permission for a user, who is made if need be. It replaces the one that they have on the object. */
export interface Grant {
  /** A new role of these, or with `role` one that exists, such as "ReadOnly". */
  privileges?: readonly string[];
  role?: string;
  /** A moid. The root folder if left out. */
  on?: string;
  /** It does not propagate. */
  alone?: boolean;
  ssoAdministrator?: boolean;
}

/** By privilege, the calls and properties that took it, and those that were refused for the lack of it. */
export type PrivilegeRecord = Record<"Used" | "Refused", Record<string, string[]>>;

export interface GuestBehaviour {
  tools?: boolean;
  address?: boolean;
  /** With false, DHCP never answers, and the guest has only an IPv6 address. */
  ipv4?: boolean;
  /** A change of medium asks a question. */
  locksCdrom?: boolean;
  customization?: "fail" | "hang";
  shutdown?: "hang";
}

export type PowerOperation = "powerOn" | "powerOff" | "shutdown" | "reset" | "reboot" | "suspend";

export type Sandbox = Awaited<ReturnType<typeof startSandbox>>;

/** HOLDFAST_TEST_AWKWARD makes every sandbox awkward, unless its test says otherwise. */
export async function startSandbox(options: SandboxOptions = {}) {
  const awkward = Boolean(process.env.HOLDFAST_TEST_AWKWARD);
  const running = await launchSandbox({ record: true, awkward, ...options });
  const { control } = running;

  const govcEnv = {
    GOVC_URL: running.server,
    GOVC_USERNAME: running.user,
    GOVC_PASSWORD: running.password,
    GOVC_TLS_CA_CERTS: running.certificatePath,
    GOVC_PERSIST_SESSION: "false",
    GOVMOMI_HOME: dirname(running.certificatePath),
    GOVC_DATASTORE: "LocalDS_0",
    ...(options.esx
      ? { GOVC_NETWORK: "VM Network" }
      : { GOVC_DATACENTER: "DC0", GOVC_NETWORK: "DC0_DVPG0", GOVC_RESOURCE_POOL: "/DC0/host/DC0_C0/Resources" }),
  };

  let ids: ReturnType<typeof readIds> | undefined;
  const sandbox = {
    ...running,
    /** Fails if the client sent anything that VMware's description of the API does not allow. */
    async stop() {
      // A plain sandbox has no such control, and one that has ended answers none.
      const misfits = await control<string[]>("takeMisfits").catch(() => []);
      await running.stop();
      if (misfits.length > 0) throw new Error(`Requests that do not fit the API:\n${[...new Set(misfits)].join("\n")}`);
    },
    /** Those requests so far, which are then forgiven. */
    takeMisfits: () => control<string[]>("takeMisfits"),
    /** The ids that a VM's configuration needs, on a vCenter. */
    ids: () => (ids ??= readIds(sandbox)),
    /** Acts as another user: no log, latency, injection or ban applies. `{ cwd }` may be among the arguments. */
    async govc(...args: (string | { cwd?: string })[]): Promise<string> {
      const words = args.filter((arg) => typeof arg === "string");
      const cwd = args.find((arg) => typeof arg !== "string")?.cwd;
      const { stdout } = await promisify(execFile)(await buildSandbox("govc"), words, {
        cwd,
        env: govcEnv,
        maxBuffer: 2 ** 28,
      });
      return stdout;
    },
    vm: (name: string) => control<ServerObject | undefined>("vm", name),
    object: (moid: string) => control<ServerObject | undefined>("object", moid),
    vms: () => control<string[]>("vms"),
    /** Every file's path within the datastore, sorted. */
    files: (datastore: string) => control<string[]>("files", datastore),
    requests: () => control<LoggedRequest[]>("requests"),
    resetRequests: () => control<void>("resetRequests"),
    async inject(injection: Injection) {
      const id = await control<number>("inject", injection);
      return {
        /** Resolves once a request has met the injection. */
        reached: () => control<void>("reached", id),
        /** Lets what is held go on, and ends the injection. */
        release: () => control<void>("release", id),
      };
    },
    /** How many logins are open. */
    sessions: () => control<{ soap: number; rest: number }>("sessions"),
    expireSessions: () => control<void>("expireSessions"),
    setLatency: (ms: number) => control<void>("setLatency", ms),
    /** The same sandbox for another user, who is held to the roles that `grant` gives them. */
    asUser(name: string) {
      const user = `${name}@vsphere.local`;
      const grant = (permission: Grant) => control<void>("grant", { user, ...permission });
      return { ...this, user, env: { ...running.env, VSPHERE_USER: user }, grant };
    },
    /** What users other than the administrator have needed since it was last taken. */
    takePrivilegeRecord: () => control<PrivilegeRecord>("takePrivilegeRecord"),
    forbid: (ban: Ban) => control<void>("forbid", ban),
    allowAll: () => control<void>("allowAll"),
    /** For the VM of that name, even before it exists, or "*" for all. A running guest follows at once. */
    setGuest: (name: string, behaviour: GuestBehaviour) => control<void>("setGuest", { name, behaviour }),
    powerHistory: (name: string) => control<PowerOperation[]>("powerHistory", name),
    /** This and the next two return the new object's moid. */
    addOpaqueNetwork: (name: string) => control<string>("addOpaqueNetwork", name),
    addNsxPortGroup: (name: string) => control<string>("addNsxPortGroup", name),
    /** A datastore that has only thin disks. */
    addNfsDatastore: (name: string) => control<string>("addNfsDatastore", name),
    /** Gives every host a passthrough GPU at 0000:af:00.0 and an SR-IOV card at 0000:3b:00.0. */
    addHostDevices: () => control<void>("addHostDevices"),
    /** Clones the template to vm0000, vm0001, …, powered off. */
    addVms: (count: number) => control<string[]>("addVms", count),
  };
  return sandbox;
}

async function readIds({
  govc,
  vm,
}: {
  govc(...args: string[]): Promise<string>;
  vm(name: string): Promise<ServerObject | undefined>;
}) {
  const listing = await govc("ls", "-l", "-i", "/", "/DC0/host", "/DC0/host/DC0_C0", "/DC0/datastore", "/DC0/network");
  const id = (path: string) => new RegExp(`:(\\S+) /DC0${path}( |$)`, "m").exec(listing)?.[1];
  return {
    datacenter: id(""),
    cluster: id("/host/DC0_C0"),
    pool: id("/host/DC0_C0/Resources"),
    datastore: id("/datastore/LocalDS_0"),
    networks: [0, 1, 2].map((n) => id(`/network/DC0_DVPG${n}`)),
    template: (await vm("template"))?.config.uuid,
  };
}
