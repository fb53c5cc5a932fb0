/** The platforms of a release, by Terraform's names. Each has the npm package of its Bun runtime, pinned by hash. */
import { PLATFORM } from "../../src/cli/release-folder.ts";

export const BUN_VERSION = "1.5.0";

export interface Platform {
  bunPackage: string;
  bunTarget: string;
  integrity: string;
}

export const PLATFORMS = {
  linux_amd64: {
    bunPackage: "@oven/bun-linux-x64",
    bunTarget: "bun-linux-x64",
    integrity: "sha512-D42dKQKqEJGGJ7ECSHkF8BV2M/nTP6ZJPr1p1ph3LHo79R4WPicLRDewd9O7yLRnExExNmr033YebWE8INHAPg==",
  },
  linux_arm64: {
    bunPackage: "@oven/bun-linux-aarch64",
    bunTarget: "bun-linux-arm64",
    integrity: "sha512-2wuCl4uzDRyEcce91YcO/znzgCJPHNQ4tWp8tA24hreFW0jVlOwochNZ4ikPQ7rLFuh13ZpnWj766m3JcrVYhQ==",
  },
  darwin_amd64: {
    bunPackage: "@oven/bun-darwin-x64",
    bunTarget: "bun-darwin-x64",
    integrity: "sha512-89GflEv5byPV6J6z+Zxu0l6HOxoNp69bY1gDezNp9Cxjb1Oy+ZHf8+9XrOfEdPxgAItKGsQBzaJTGtHdFYEJRg==",
  },
  darwin_arm64: {
    bunPackage: "@oven/bun-darwin-aarch64",
    bunTarget: "bun-darwin-arm64",
    integrity: "sha512-4TxAYZCfVYcbjWLSCJQHnSHy6MO+XcVeyntguKYiUZfuYsQAVb3M0urLb4e6GkUosL6r3hfbZUwvjKTiG3uNNQ==",
  },
  windows_amd64: {
    bunPackage: "@oven/bun-windows-x64",
    bunTarget: "bun-windows-x64",
    integrity: "sha512-9iCXtcNoh0fpbjttB6ee1m2nAJ2RNQSWbL4gW9DYW5NQfn61Twx/y3E3Ht5vlyD5eN3DKd5DaNJjkhy/IZ3+Fg==",
  },
} satisfies Record<string, Platform>;

export type PlatformName = keyof typeof PLATFORMS;

export const HOST = PLATFORM as PlatformName;

export function executableName(name: string, platform: PlatformName): string {
  return platform.startsWith("windows") ? `${name}.exe` : name;
}
