// Stands for modules that libraries name but never need here. Left unresolved, they would be looked for on disk.
throw new Error("This module is not part of Holdfast.");
