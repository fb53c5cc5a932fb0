export const FAULTS = {
  "dropped request": { drop: "request" },
  "lost reply": { drop: "reply" },
  kill: { hold: "reply" },
};

/**
 * Applies the driver's saved plan with a fault at the `nth` request of `method`, or of any kind. Resolves to whether the
 * apply made that request, and to its errors, of which a killed apply has none.
 */
export async function applyWithFault(sandbox, driver, { method, nth, fault }) {
  const injection = await sandbox.inject({ method, nth, action: FAULTS[fault] });
  let reached = false;
  const reaching = injection.reached().then(
    () => {
      reached = true;
    },
    () => {},
  );
  if (fault !== "kill") {
    const { errors } = await driver.apply().finally(injection.release);
    return { reached, errors };
  }
  const run = await driver.startApply();
  const ended = await Promise.race([reaching, run.done]);
  if (!ended) await run.kill();
  await injection.release();
  return { reached: !ended, errors: ended?.errors ?? [] };
}
