//go:build before38

package main

import "k8s.io/dynamic-resource-allocation/cel"

type device = cel.Device

func input(d device) cel.Device { return d }
