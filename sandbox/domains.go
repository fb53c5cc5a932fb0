package main

// domains add what vcsim lacks or gets wrong. A later domain's handler runs first, and may call the earlier ones.
var domains = []func(*Server){
	collectorDomain,
	updatesDomain,
	environmentDomain,
	powerDomain,
	customizationDomain,
	entityDomain,
	createDomain,
	reconfigureDomain,
	relocateDomain,
	destroyDomain,
	snapshotDomain,
	policyDomain,
	diskManagerDomain,
	firstClassDiskDomain,
	browserDomain,
	storageDRSDomain,
	tagDomain,
	tagDescriptionDomain,
	restLoginDomain,
	additionsDomain,
	esxDomain,
}
