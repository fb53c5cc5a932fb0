import { awkwardScenarios, commonScenarios } from "./vm-scenarios.ts";
import { sweepVms } from "./vm-sweep.ts";

sweepVms(commonScenarios, { cliPoints: "1", onlyAwkward: awkwardScenarios });
