/** SOAP for the Single Sign-On services, which are not in the API table. */

import { escapeXml } from "../../xml/text.ts";
import type { XmlElement } from "../../xml/tree.ts";
import { childNamed } from "../../xml/tree.ts";
import { deliver } from "../net/retry.ts";
import type { HttpResponse } from "../net/transport.ts";
import type { Link } from "../session/link.ts";
import { bodyOf } from "../soap.ts";
import { xsiTypeOf } from "../wire/xml.ts";

/** Elements by name, in order. An array repeats its element, and undefined leaves it out. */
export interface Elements {
  [name: string]: string | number | undefined | Elements | Elements[];
}

export class SsoError extends Error {
  override readonly name = "SsoError";
  /** The fault's type or code, such as "SsoFaultNoPermission". */
  readonly kind: string;

  constructor(operation: string, fault: XmlElement) {
    const detail = childNamed(fault, "detail")?.children[0];
    const kind = (detail && xsiTypeOf(detail)) ?? detail?.name ?? childNamed(fault, "faultcode")?.text ?? "a fault";
    const remedy = kind.includes("NoPermission") ? " The user must be a Single Sign-On administrator." : "";
    super(`${operation} failed with ${kind}: ${childNamed(fault, "faultstring")?.text ?? ""}${remedy}`);
    this.kind = kind;
  }
}

export function toXml(elements: Elements): string {
  const one = (name: string, value: string | number | Elements): string =>
    `<${name}>${typeof value === "object" ? toXml(value) : escapeXml(String(value), name)}</${name}>`;
  return Object.entries(elements)
    .flatMap(([name, value = []]) => [value].flat().map((each) => one(name, each)))
    .join("");
}

export interface SsoRequest {
  operation: string;
  path: string;
  action: string;
  body: string;
  header?: string | undefined;
  cookie?: string | undefined;
  repeatable: boolean;
}

export function exchange(link: Link, request: SsoRequest): Promise<HttpResponse<string> & { element: XmlElement }> {
  const { operation, path, action, header, cookie, repeatable } = request;
  const headers = { "content-type": "text/xml; charset=utf-8", soapaction: action, ...(cookie && { cookie }) };
  const body = [
    '<?xml version="1.0" encoding="UTF-8"?><soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/">',
    header && `<soapenv:Header>${header}</soapenv:Header>`,
    `<soapenv:Body>${request.body}</soapenv:Body></soapenv:Envelope>`,
  ].join("");
  return deliver(
    async () => {
      const reply = await link.send(operation, "xml", path, { method: "POST", headers, body });
      const element = await bodyOf(reply, operation, link.host);
      if (element.name === "Fault") throw new SsoError(operation, element);
      return { ...reply, element };
    },
    { operation, repeatable, onRetry: link.noteRetry },
  );
}
