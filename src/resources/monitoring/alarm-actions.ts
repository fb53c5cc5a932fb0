/** What an alarm does when its status changes. */
import { block, bool, oneOf, string } from "../../schema/attributes.ts";
import type { Observed, Values } from "../../schema/fields.ts";
import { fieldsOf, fromApi } from "../../schema/mapping.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import { isA } from "../../vsphere/index.ts";
import { STATUSES } from "./alarm-expressions.ts";

/** The host's methods, with their arguments: no timeout, no evacuation of VMs that are off, no force. */
const METHODS = {
  EnterMaintenanceMode_Task: [0, false],
  ExitMaintenanceMode_Task: [0],
  PowerDownHostToStandBy_Task: [0, false],
  PowerUpHostFromStandBy_Task: [0],
  RebootHost_Task: [false],
  ShutdownHost_Task: [false],
};
type Method = keyof typeof METHODS;

type Transition = vim.AlarmTriggeringActionTransitionSpec;
const transition = fieldsOf<Transition>();
const email = fieldsOf<vim.SendEmailAction>();

const transitionFields = {
  start_state: oneOf(STATUSES, { doc: "The status before the change.", required: true, api: transition("startState") }),
  final_state: oneOf(STATUSES, { doc: "The status after the change.", required: true, api: transition("finalState") }),
  repeat: bool({
    doc: "Whether to repeat the action while the status lasts.",
    default: false,
    api: transition("repeats"),
  }),
};

const emailFields = {
  to: string({ doc: "The recipients, separated by commas.", api: email("toList") }),
  cc: string({ doc: "Those who get a copy, separated by commas.", api: email("ccList") }),
  subject: string({ doc: "The message's subject.", api: email("subject") }),
  body: string({ doc: "The message's text.", api: email("body") }),
};

export const actionFields = {
  email_action: block({ doc: "Sends an email.", fields: { ...transitionFields, ...emailFields } }),
  snmp_action: block({ doc: "Sends an SNMP trap.", fields: transitionFields }),
  advanced_action: block({
    doc: "Calls a method of the host.",
    fields: {
      ...transitionFields,
      name: oneOf(Object.keys(METHODS) as Method[], { doc: "The method. It must be set." }),
    },
  }),
};

function triggersOf(action: vim.SomeAlarmAction | undefined): vim.AlarmTriggeringAction[] {
  if (isA(action, "GroupAlarmAction")) return action.action.flatMap(triggersOf);
  return isA(action, "AlarmTriggeringAction") ? [action] : [];
}

/** Old alarms state their transitions as flags. */
function transitionsOf(trigger: vim.AlarmTriggeringAction): Transition[] {
  if (trigger.transitionSpecs?.length) return trigger.transitionSpecs;
  const flags = (["green2yellow", "yellow2red", "red2yellow", "yellow2green"] as const).filter((flag) => trigger[flag]);
  return flags.map((flag) => {
    const [startState, finalState] = flag.split("2");
    return { startState, finalState, repeats: false } as Transition;
  });
}

/** The block that can state an action. There is none for a script, for instance. */
function blockFor({ action }: vim.AlarmTriggeringAction): keyof typeof actionFields | undefined {
  if (isA(action, "MethodAction")) return Object.hasOwn(METHODS, action.name) ? "advanced_action" : undefined;
  if (action._type === "SendEmailAction") return "email_action";
  return action._type === "SendSNMPAction" ? "snmp_action" : undefined;
}

export function readActions(action: vim.SomeAlarmAction | undefined): Observed<typeof actionFields> {
  const blocks = (name: keyof typeof actionFields, details: (action: vim.SomeAction) => object): object[] =>
    triggersOf(action)
      .filter((trigger) => blockFor(trigger) === name)
      .flatMap((it) =>
        transitionsOf(it).map((each) => ({ ...fromApi(transitionFields, each), ...details(it.action) })),
      );
  return {
    email_action: blocks("email_action", (it) => fromApi(emailFields, it)),
    snmp_action: blocks("snmp_action", () => ({})),
    advanced_action: blocks("advanced_action", (it) => ({ name: (it as vim.MethodAction).name })),
  };
}

function triggerOf(when: Values<typeof transitionFields>, action: vim.SomeAction): vim.SomeAlarmAction {
  return {
    _type: "AlarmTriggeringAction",
    action,
    transitionSpecs: [{ startState: when.start_state, finalState: when.final_state, repeats: when.repeat }],
    green2yellow: false,
    yellow2red: false,
    red2yellow: false,
    yellow2green: false,
  };
}

/** Live actions that no block can state are kept. */
export function actionOf(it: Values<typeof actionFields>, live?: vim.SomeAlarmAction): vim.SomeAlarmAction | undefined {
  const action = [
    ...it.email_action.map(({ to, cc, subject, body, ...when }) =>
      triggerOf(when, {
        _type: "SendEmailAction",
        toList: to ?? "",
        ccList: cc ?? "",
        subject: subject ?? "",
        body: body ?? "",
      }),
    ),
    ...it.snmp_action.map((when) => triggerOf(when, { _type: "SendSNMPAction" })),
    ...it.advanced_action.flatMap(({ name, ...when }) =>
      name ? triggerOf(when, { _type: "MethodAction", name, argument: METHODS[name].map((value) => ({ value })) }) : [],
    ),
    ...triggersOf(live).filter((trigger) => !blockFor(trigger)),
  ] as vim.SomeAlarmAction[];
  return action.length > 0 ? { _type: "GroupAlarmAction", action } : undefined;
}
