import { blaming } from "../../../schema/diagnostics.ts";
import type * as vim from "../../../vsphere/generated/vim.ts";
import type { Client, MoRef } from "../../../vsphere/index.ts";
import type { Context } from "../../define.ts";
import { findFolder, normaliseFolderPath } from "../../shared/folders.ts";
import { hasEffect } from "../edit/effects.ts";
import type { Origin } from "../edit/notes.ts";
import { notesOf, releasesOf } from "../edit/notes.ts";
import type { Place } from "../edit/place.ts";
import { findPlace } from "../edit/place.ts";
import type { VmEdit, VmFound, VmValues, WriteContext } from "../fields.ts";
import { parts } from "../fields.ts";
import { customizationDigest } from "../guest/customization-plan.ts";
import { findCustomization } from "../guest/customize.ts";

export async function lookUpAll(
  vc: Client,
  wanted: VmValues,
  prior: VmValues | null,
  isApplying: boolean,
): Promise<Place & VmFound> {
  const place = findPlace(vc, wanted, prior);
  const findings = await Promise.all([
    place,
    ...parts.map((part) => part.lookUp?.({ wanted, prior, place, isApplying }, vc)),
  ]);
  return Object.assign({}, ...findings);
}

export async function prepareEdit(
  wanted: VmValues,
  prior: VmValues | null,
  origin: Origin,
  context: Context,
): Promise<VmEdit> {
  const [server, found] = await Promise.all([context.vc.about(), lookUpAll(context.vc, wanted, prior, true)]);
  const notes = notesOf(context);
  return { wanted, prior, origin, notes, releases: releasesOf(origin, notes), found, server };
}

/** What is looked up by name, before the first write. */
export interface Named {
  folder: MoRef | undefined;
  customization: vim.CustomizationSpec | undefined;
}

export async function findNamed(edit: VmEdit, context: WriteContext): Promise<Named> {
  const { wanted, prior, found } = edit;
  const { vc } = context;
  const path = normaliseFolderPath(wanted.folder ?? "");
  const moves =
    !prior || path !== normaliseFolderPath(prior.folder ?? "") || wanted.resource_pool_id !== prior.resource_pool_id;
  const { customized, rotated, staged } = notesOf(context);
  const outdated = customizationDigest(wanted) !== customized || rotated || staged;
  const customizes = prior ? hasEffect("customize", wanted) : outdated;
  const [folder, customization] = await Promise.all([
    moves && found.pool ? blaming("folder", findFolder(vc, found.pool.datacenter, "vm", path)) : undefined,
    customizes ? findCustomization(vc, wanted) : undefined,
  ]);
  return { folder, customization };
}
