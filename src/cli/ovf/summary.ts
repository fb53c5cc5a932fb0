import {
  type Appliance,
  type Descriptor,
  type Disk,
  describeAppliance,
  describeType,
  type Hardware,
  isRequired,
  type Machine,
  type Property,
} from "../../ovf/index.ts";

const MAX_DESCRIPTION = 160;

/** An appliance's text must not end a comment or steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]/gu, " ");
}

function brief(text: string): string {
  const line = text.replace(/\s+/g, " ");
  return line.length > MAX_DESCRIPTION ? `${line.slice(0, MAX_DESCRIPTION - 3)}...` : line;
}

function listed(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(", ");
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ["", title, ...lines.map((line) => `  ${line}`)];
}

function size(bytes: number): string {
  const [unit, name] = bytes >= 2 ** 30 ? [2 ** 30, "GiB"] : [2 ** 20, "MiB"];
  return `${Number((bytes / unit).toFixed(2))} ${name}`;
}

function sizing({ cpus, memoryMb }: Hardware): string {
  return listed(
    cpus !== undefined && `${cpus} ${cpus === 1 ? "CPU" : "CPUs"}`,
    memoryMb !== undefined && `${size(memoryMb * 2 ** 20)} of memory`,
  );
}

function diskLine({ label, capacityBytes, capacityProperty, controller, unit, file }: Disk): string {
  return `${label || "Disk"}: ${listed(
    capacityBytes !== undefined && size(capacityBytes),
    capacityProperty && `sized by the property ${capacityProperty}`,
    controller && `${controller.kind} ${controller.bus}:${unit}`,
    file ?? "blank",
  )}`;
}

function propertyLines(property: Property): string[] {
  const { id, type, defaultValue, hidden, label, description } = property;
  const facts = listed(
    describeType(type),
    defaultValue && `default ${JSON.stringify(brief(defaultValue))}`,
    isRequired(property) && "required",
    hidden && "hidden",
  );
  const meaning = brief(description || label);
  return [`${id}: ${facts}`, ...(meaning ? [`    ${meaning}`] : [])];
}

function machineLines({ name, hardware, properties }: Machine): string[] {
  const { guestId, guestName, firmware, hardwareVersion, disks, cards, transports } = hardware;
  return [
    ...section(`Virtual machine ${name}`, [
      listed(
        guestId ?? guestName,
        sizing(hardware),
        firmware,
        hardwareVersion !== undefined && `vmx-${hardwareVersion}`,
      ),
      ...disks.map(diskLine),
      ...cards.map((card) => `${card.label || "Network card"}: ${listed(card.adapterType, card.network)}`),
    ]),
    ...section(`Properties (transport: ${transports.join(", ") || "none"})`, properties.flatMap(propertyLines)),
  ];
}

export function summary(descriptor: Descriptor, appliance: Appliance): string[] {
  const { product, isCollection } = appliance;
  const options = descriptor.deploymentOptions.map(({ id, label, isDefault }) => {
    const [machine] = describeAppliance(descriptor, { deploymentOption: id }).machines;
    const facts = listed(label !== id && label, !isCollection && machine && sizing(machine.hardware));
    return `${id}${isDefault ? " (default)" : ""}: ${facts}`;
  });
  const networks = descriptor.networks.map(({ name, description }) => `${JSON.stringify(name)}  ${brief(description)}`);
  return [
    listed(product.name || appliance.name, product.version, product.vendor),
    ...(appliance.hasEula ? ["It has a licence agreement, which deploying it accepts."] : []),
    ...section("Networks", networks),
    ...section("Deployment options", options),
    ...(isCollection ? section("Properties of the vApp", appliance.properties.flatMap(propertyLines)) : []),
    ...appliance.machines.flatMap(machineLines),
    ...(isCollection
      ? ["", "This is a vApp, and ovf_deploy takes a single virtual machine: no configuration follows."]
      : []),
  ];
}
