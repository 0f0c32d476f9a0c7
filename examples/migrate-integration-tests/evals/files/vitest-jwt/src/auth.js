import { createHmac, timingSafeEqual } from "node:crypto";

export function isAuthorized(authorization, secret) {
  const [, header, claims, signature] = /^Bearer ([\w-]+)\.([\w-]+)\.([\w-]{43})$/.exec(authorization) ?? [];
  if (!signature) return false;
  const expected = createHmac("sha256", secret).update(`${header}.${claims}`).digest();
  const genuine = timingSafeEqual(expected, Buffer.from(signature, "base64url"));
  if (!genuine) return false;
  const { exp } = JSON.parse(Buffer.from(claims, "base64url"));
  return exp > Date.now() / 1000;
}
