/** This process's environment without the developer's own vCenter, Terraform settings and proxy. TF_LOG stays. */
export function cleanEnvironment(): NodeJS.ProcessEnv {
  const foreign = /^(VSPHERE_|GOVC_|TF_(?!LOG)|(https?|all|no)_proxy$)/i;
  const kept = Object.entries(process.env).filter(([name]) => !foreign.test(name));
  return { ...Object.fromEntries(kept), CHECKPOINT_DISABLE: "1" };
}
