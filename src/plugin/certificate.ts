import { generateKeyPairSync, sign } from "node:crypto";
import * as asn1 from "asn1js";

const ECDSA_WITH_SHA256 = "1.2.840.10045.4.3.2";
const COMMON_NAME = "2.5.4.3";
const SUBJECT_ALTERNATIVE_NAME = "2.5.29.17";
const CONTEXT_SPECIFIC = 3;
const DAY = 24 * 60 * 60 * 1000;

export interface Identity {
  privateKey: string;
  certificate: Buffer;
}

/** Makes the key (PEM) and self-signed certificate (DER) of one process. The CLI expects the name `localhost`. */
export function createIdentity(): Identity {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const algorithm = sequence(oid(ECDSA_WITH_SHA256));
  const commonName = sequence(oid(COMMON_NAME), new asn1.Utf8String({ value: "localhost" }));
  const name = sequence(new asn1.Set({ value: [commonName] }));
  const dnsName = new asn1.Primitive({
    idBlock: { tagClass: CONTEXT_SPECIFIC, tagNumber: 2 },
    valueHex: Buffer.from("localhost"),
  });
  const alternativeName = new asn1.OctetString({ valueHex: sequence(dnsName).toBER() });

  const body = sequence(
    tagged(0, new asn1.Integer({ value: 2 })), // X.509 version 3
    new asn1.Integer({ value: 1 }), // serial number
    algorithm,
    name,
    sequence(daysFromNow(-1), daysFromNow(365)),
    name,
    asn1.fromBER(publicKey.export({ type: "spki", format: "der" })).result,
    tagged(3, sequence(sequence(oid(SUBJECT_ALTERNATIVE_NAME), alternativeName))),
  );
  const signature = new asn1.BitString({ valueHex: sign("sha256", Buffer.from(body.toBER()), privateKey) });
  return {
    privateKey: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    certificate: Buffer.from(sequence(body, algorithm, signature).toBER()),
  };
}

function sequence(...value: asn1.AsnType[]): asn1.Sequence {
  return new asn1.Sequence({ value });
}

function oid(value: string): asn1.ObjectIdentifier {
  return new asn1.ObjectIdentifier({ value });
}

function tagged(tagNumber: number, content: asn1.AsnType): asn1.Constructed {
  return new asn1.Constructed({ idBlock: { tagClass: CONTEXT_SPECIFIC, tagNumber }, value: [content] });
}

function daysFromNow(days: number): asn1.UTCTime {
  return new asn1.UTCTime({ valueDate: new Date(Date.now() + days * DAY) });
}
