/** The software that a cluster's hosts should run. Saving it changes no host until the cluster is remediated. */
import { block, string } from "../../../schema/attributes.ts";
import type { Report } from "../../../schema/diagnostics.ts";
import type { Draft, Values } from "../../../schema/fields.ts";
import { isKnown } from "../../../schema/value.ts";
import { type Client, HttpError } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import { unlessGone } from "../../shared/removal.ts";
import { awaitRestTask, clusterSettings, runAction, withDraft } from "./api.ts";

export const hostImageBlock = block({
  doc: "The image that Lifecycle Manager holds the hosts to. Hosts are not remediated, and a cluster that has an image keeps one for good.",
  privileges: [
    "VcIntegrity.lifecycleSoftwareSpecification.Read",
    "VcIntegrity.lifecycleSoftwareSpecification.Write",
    "VcIntegrity.lifecycleSettings.Read",
  ],
  privilegesIf: { "the cluster has no image yet": ["VcIntegrity.lifecycleSettings.Write"] },
  max: 1,
  fields: {
    esx_version: string({ doc: "The base image's version, from `vsphere_host_base_images`." }),
    component: block({
      doc: "A component to add to the base image. Components that others add are left alone.",
      fields: {
        key: string({ doc: "The component's key in its depot." }),
        version: string({ doc: "The component's version." }),
      },
    }),
  },
});

type Image = Values<typeof hostImageBlock.fields>;

interface Software {
  base_image?: { version: string };
  components?: Record<string, { version?: string }>;
}

export function validateHostImage({ host_image }: Draft<{ host_image: typeof hostImageBlock }>, report: Report): void {
  const components = isKnown(host_image) ? host_image[0]?.component : undefined;
  for (const [index, { key, version }] of (Array.isArray(components) ? components : []).entries()) {
    if (key && version) continue;
    report.error("Incomplete component", "A component needs a key and a version.", [
      "host_image",
      0,
      "component",
      index,
    ]);
  }
}

/** Undefined if the user may not read it. */
export async function readHostImage(vc: Client, id: string, [stored]: Image[]): Promise<Image[] | undefined> {
  if (!stored) return [];
  try {
    const software = await unlessGone(vc.rest.get<Software>(`${clusterSettings(id)}/software`));
    if (!software) return [];
    const component = stored.component.flatMap(({ key }) => {
      const found = software.components?.[key ?? ""];
      return found ? [{ key, version: found.version ?? null }] : [];
    });
    return [{ esx_version: stored.esx_version && (software.base_image?.version ?? null), component }];
  } catch (error) {
    if (error instanceof HttpError && error.isForbidden) return undefined;
    throw error;
  }
}

export async function writeHostImage(
  id: string,
  image: Image,
  prior: Image | undefined,
  context: Context,
): Promise<void> {
  const { rest } = context.gate;
  await withDraft(`${clusterSettings(id)}/software/drafts`, undefined, context, async (draft) => {
    if (image.esx_version) await rest.put(`${draft}/software/base-image`, { version: image.esx_version });
    if (image.component.length > 0) {
      const components_to_set = Object.fromEntries(image.component.map(({ key, version }) => [key, version]));
      await rest.patch(`${draft}/software/components`, { components_to_set });
    }
    for (const { key } of prior?.component ?? []) {
      if (image.component.some((kept) => kept.key === key)) continue;
      await unlessGone(rest.delete(`${draft}/software/components/${encodeURIComponent(key ?? "")}`));
    }
    await runAction("Saving the image", draft, "commit", {}, context);
  });

  const enablement = `${clusterSettings(id)}/enablement/software`;
  if ((await rest.get<{ enabled: boolean }>(enablement)).enabled) return;
  const taskId = await rest.put<string>(`${enablement}?vmw-task=true`, { skip_software_check: false });
  await awaitRestTask("Managing the cluster with an image", taskId, context);
}
