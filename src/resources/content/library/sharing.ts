/** How a library is published, and how it follows another. */

import { block, bool, oneOf, string } from "../../../schema/attributes.ts";
import type { Observed, Values } from "../../../schema/fields.ts";
import { fieldsOf, fromApi, toApi } from "../../../schema/mapping.ts";
import { withWriteOnly, writeOnly } from "../../../schema/write-only.ts";
import { privileges } from "../../shared/privileges.ts";
import type { Publication, Subscription } from "./api.ts";

/** What a left-out `subscription_url` holds in stored state. */
export const NO_URL = "NONE";

const either = fieldsOf<Publication | Subscription>();
const published = fieldsOf<Publication>();
const subscribed = fieldsOf<Subscription>();

const loginFields = {
  authentication_method: oneOf(["NONE", "BASIC"], {
    doc: "Whether subscribers must log in.",
    vital: true,
    default: "NONE",
    api: either("authentication_method"),
  }),
  username: string({
    doc: "The user for `BASIC`. vCenter publishes as `vcsp`.",
    inherited: true,
    api: either("user_name"),
  }),
  password: string({
    doc: "The password for `BASIC`. vCenter never reveals it, so a change made there goes unnoticed.",
    inherited: true,
    sensitive: true,
    api: either("password"),
  }),
};

export const publication = block({
  doc: "Offers the library to subscribers. Without this block the setting is left as it is.",
  max: 1,
  inherited: true,
  conflicts: ["subscription"],
  fields: {
    published: bool({
      doc: "Whether the library is offered.",
      vital: true,
      default: false,
      api: published("published"),
    }),
    ...withWriteOnly(loginFields, "password"),
    previous_password_wo: writeOnly(
      string({
        doc: "The password that `password_wo` had, which vCenter demands in order to change or drop it.",
        sensitive: true,
      }),
    ),
    publish_url: string({ doc: "The address to subscribe to.", computed: true, api: published("publish_url") }),
  },
});

export const subscription = block({
  doc: "Makes the library a copy of a published one. Adding or removing this block replaces the library.",
  change: "may replace",
  privileges: privileges("ContentLibrary", "CreateSubscribedLibrary DeleteSubscribedLibrary"),
  privilegesIf: {
    "the library is edited": ["ContentLibrary.UpdateSubscribedLibrary"],
    "the publisher's certificate has to be fetched": ["ContentLibrary.ProbeSubscription"],
  },
  sparesPrivileges: privileges("ContentLibrary", "CreateLocalLibrary DeleteLocalLibrary"),
  max: 1,
  fields: {
    subscription_url: string({
      doc: "The publisher's address. If vCenter refuses its certificate and the provider trusts it, that certificate is pinned, with a warning.",
      default: NO_URL,
      check: (url) => (url === NO_URL || URL.canParse(url) ? undefined : "must be a URL"),
      api: subscribed("subscription_url"),
    }),
    ...withWriteOnly(loginFields, "password"),
    automatic_sync: bool({
      doc: "Whether vCenter looks for changes by itself.",
      default: false,
      api: subscribed("automatic_sync_enabled"),
    }),
    on_demand: bool({
      doc: "Whether an item's files are fetched only when it is first used.",
      default: true,
      api: subscribed("on_demand"),
    }),
  },
});

type Published = Values<typeof publication.fields>;
export type Subscribed = Values<typeof subscription.fields>;

/** vCenter never reveals a password, so a stored one stays. */
function observeLogin(
  info: Publication | Subscription,
  stored: Published | Subscribed | undefined,
): Observed<typeof loginFields> {
  return info.authentication_method === "BASIC"
    ? { username: info.user_name, password: undefined }
    : { username: info.user_name ?? "", password: stored?.password ?? "" };
}

export function observePublication(
  info: Publication | undefined,
  stored?: Published,
): Observed<typeof publication.fields>[] {
  return info ? [{ ...fromApi(publication.fields, info), ...observeLogin(info, stored) }] : [];
}

export function observeSubscription(
  info: Subscription | undefined,
  stored?: Subscribed,
): Observed<typeof subscription.fields>[] {
  return info ? [{ ...fromApi(subscription.fields, info), ...observeLogin(info, stored) }] : [];
}

export function publicationSpec(wanted: Published, prior?: Published, configured?: Published): Publication {
  const spec: Publication = toApi(publication.fields, wanted);
  if (prior?.authentication_method !== "BASIC") return spec;
  // Changing a password, or dropping it, takes the present one. After an import only the configuration knows it.
  return {
    ...spec,
    current_password: prior.password ?? configured?.previous_password_wo ?? wanted.password ?? undefined,
  };
}

export function subscriptionSpec(wanted: Subscribed): Subscription {
  return toApi(subscription.fields, wanted);
}
