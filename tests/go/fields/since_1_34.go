package main

import resource "k8s.io/api/resource/v1"

func init() {
	groups.Register(resource.AddToScheme)
}
