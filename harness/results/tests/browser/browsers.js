// Starts the browsers that are on PATH, with their background connections turned off.

import { execFileSync } from "node:child_process";
import puppeteer from "puppeteer-core";

const onPath = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();

export const BROWSERS = {
  chromium: () =>
    puppeteer.launch({
      executablePath: onPath("chromium"),
      pipe: true,
      timeout: 0,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
      ],
    }),
  firefox: () =>
    puppeteer.launch({
      browser: "firefox",
      executablePath: onPath("firefox-esr"),
      timeout: 0,
      extraPrefsFirefox: { "network.dns.disabled": true, "network.connectivity-service.enabled": false },
    }),
};
