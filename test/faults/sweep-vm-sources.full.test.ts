import { sourceScenarios } from "./vm-scenarios.ts";
import { sweepVms } from "./vm-sweep.ts";

sweepVms(sourceScenarios, { cliPoints: "0" });
