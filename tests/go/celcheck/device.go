//go:build !before38

package main

import (
	resourceapi "k8s.io/api/resource/v1"
	draapi "k8s.io/dynamic-resource-allocation/api"
	"k8s.io/dynamic-resource-allocation/cel"
)

type device struct {
	resourceapi.Device
	Driver string
}

// input converts the device as the scheduler does, as part of a slice.
func input(d device) cel.Device {
	spec := resourceapi.ResourceSliceSpec{Driver: d.Driver, Devices: []resourceapi.Device{d.Device}}
	var slice draapi.ResourceSlice
	err := draapi.Convert_v1_ResourceSlice_To_api_ResourceSlice(&resourceapi.ResourceSlice{Spec: spec}, &slice, nil)
	if err != nil {
		panic(err)
	}
	return cel.Device{
		Driver:                   d.Driver,
		AllowMultipleAllocations: d.AllowMultipleAllocations,
		LookupUniqueString:       slice.LookupUniqueString,
		Attributes:               slice.Spec.Devices[0].Attributes,
		Capacity:                 slice.Spec.Devices[0].Capacity,
	}
}
