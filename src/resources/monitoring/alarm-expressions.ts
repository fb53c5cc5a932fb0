/** What sets an alarm off. */
import { block, int, oneOf, string } from "../../schema/attributes.ts";
import type { Attribute, Observed, Values } from "../../schema/fields.ts";
import { converted, fieldsOf, fromApi, toApi } from "../../schema/mapping.ts";
import type * as vim from "../../vsphere/generated/vim.ts";
import { isA } from "../../vsphere/index.ts";
import { sameTypeName, typeName } from "../access/entity.ts";

export const STATUSES = ["green", "yellow", "red", "gray"] as const;
const COMPARISONS = ["equals", "notEqualTo", "startsWith", "doesNotStartWith", "endsWith", "doesNotEndWith"] as const;

const event = fieldsOf<vim.EventAlarmExpression>();
const comparison = fieldsOf<vim.EventAlarmExpressionComparison>();
const state = fieldsOf<vim.StateAlarmExpression>();
const metric = fieldsOf<vim.MetricAlarmExpression>();

function objectType(api: ReturnType<typeof state<"type">>): Attribute<string> {
  const doc = "The type of the objects to watch, such as `HostSystem`.";
  return string({ doc, required: true, same: sameTypeName, api: converted(api, String, typeName) });
}

const comparisonFields = {
  attribute_name: string({
    doc: "The event's attribute, such as `host.name`.",
    required: true,
    api: comparison("attributeName"),
  }),
  operator: oneOf(COMPARISONS, { doc: "How to compare it.", required: true, api: comparison("operator") }),
  value: string({ doc: "What to compare it with.", required: true, api: comparison("value") }),
};

const eventFields = {
  event_type: string({
    doc: "The event's class.",
    default: "Event",
    same: sameTypeName,
    api: converted(event("eventType"), String, typeName),
  }),
  event_type_id: string({
    doc: "The event's id, such as `vim.event.HostConnectionLostEvent`.",
    required: true,
    api: event("eventTypeId"),
  }),
  object_type: objectType(event("objectType")),
  status: oneOf(STATUSES, { doc: "The status that the event sets. Without it, none changes.", api: event("status") }),
  comparison: block({ doc: "A condition that the event must meet.", fields: comparisonFields }),
};

const stateFields = {
  object_type: objectType(state("type")),
  state_path: string({
    doc: "The property to watch, such as `runtime.connectionState`.",
    required: true,
    api: state("statePath"),
  }),
  operator: oneOf(["isEqual", "isUnequal"], { doc: "How to compare it.", required: true, api: state("operator") }),
  yellow: string({ doc: "The value for a warning.", api: state("yellow") }),
  red: string({ doc: "The value for an alert.", api: state("red") }),
};

const INT32 = { min: 0, max: 2 ** 31 - 1 };
const UNIT = "in the counter's unit, or in hundredths of a percent; 0 for none";

const metricFields = {
  object_type: objectType(metric("type")),
  metric_counter_id: int({
    doc: "The performance counter.",
    required: true,
    ...INT32,
    api: metric("metric.counterId"),
  }),
  metric_instance: string({ doc: "The counter's instance. Without it, the total.", api: metric("metric.instance") }),
  operator: oneOf(["isAbove", "isBelow"], { doc: "How to compare it.", required: true, api: metric("operator") }),
  yellow: int({ doc: `The threshold for a warning, ${UNIT}.`, ...INT32, api: metric("yellow") }),
  yellow_interval: int({ doc: "Seconds past `yellow` before the warning.", ...INT32, api: metric("yellowInterval") }),
  red: int({ doc: `The threshold for an alert, ${UNIT}.`, ...INT32, api: metric("red") }),
  red_interval: int({ doc: "Seconds past `red` before the alert.", ...INT32, api: metric("redInterval") }),
};

export const expressionFields = {
  expression_operator: oneOf(["or", "and"], { doc: "Whether any expression, or all, must hold.", default: "or" }),
  event_expression: block({ doc: "Holds when an event occurs.", fields: eventFields }),
  state_expression: block({ doc: "Holds while a property has a value.", fields: stateFields }),
  metric_expression: block({ doc: "Holds while a counter is past a threshold.", fields: metricFields }),
};

function operandsOf(expression: vim.SomeAlarmExpression): vim.SomeAlarmExpression[] {
  const isGroup = isA(expression, "OrAlarmExpression") || isA(expression, "AndAlarmExpression");
  return isGroup ? expression.expression : [expression];
}

export function readExpressions(expression: vim.SomeAlarmExpression): Observed<typeof expressionFields> {
  const operands = operandsOf(expression);
  const ofType = <Name extends `${"Event" | "State" | "Metric"}AlarmExpression`>(name: Name): vim.DataTypes[Name][] =>
    operands.filter((operand) => isA(operand, name)) as vim.DataTypes[Name][];
  return {
    expression_operator: isA(expression, "AndAlarmExpression") ? "and" : "or",
    event_expression: ofType("EventAlarmExpression").map((it) => ({
      ...fromApi(eventFields, it),
      comparison: (it.comparisons ?? []).map((each) => fromApi(comparisonFields, each)),
    })),
    state_expression: ofType("StateAlarmExpression").map((it) => fromApi(stateFields, it)),
    metric_expression: ofType("MetricAlarmExpression").map((it) => fromApi(metricFields, it)),
  };
}

/** Groups nested in the live expression are kept, since no argument can state them. */
export function expressionOf(
  it: Values<typeof expressionFields>,
  live?: vim.SomeAlarmExpression,
): vim.SomeAlarmExpression {
  const events = it.event_expression.map((each) => ({
    ...toApi<vim.EventAlarmExpression>(eventFields, each),
    _type: "EventAlarmExpression" as const,
    eventTypeId: each.event_type_id || undefined,
    comparisons: each.comparison.map((condition) => ({
      ...toApi<vim.EventAlarmExpressionComparison>(comparisonFields, condition),
      value: condition.value,
    })),
  }));
  const states = it.state_expression.map((each) => ({
    ...toApi<vim.StateAlarmExpression>(stateFields, unsetIfEmpty(each)),
    _type: "StateAlarmExpression" as const,
  }));
  const metrics = it.metric_expression.map((each) => ({
    ...toApi<vim.MetricAlarmExpression>(metricFields, unsetIfEmpty(each)),
    _type: "MetricAlarmExpression" as const,
    metric: { counterId: each.metric_counter_id, instance: each.metric_instance ?? "" },
  }));
  const nested = live ? operandsOf(live).filter((operand) => operandsOf(operand)[0] !== operand) : [];
  const expression = [...events, ...states, ...metrics, ...nested];
  return { _type: it.expression_operator === "and" ? "AndAlarmExpression" : "OrAlarmExpression", expression };
}

/** To the server a threshold of 0 is a threshold. */
function unsetIfEmpty(values: object): object {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value));
}
