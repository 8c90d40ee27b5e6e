//go:build !before38

package main

import (
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	draapi "k8s.io/dynamic-resource-allocation/api"
	"k8s.io/dynamic-resource-allocation/structured"
)

func share(state *structured.AllocatedState, id structured.DeviceID, _ *types.UID) {
	state.AllocatedSharedDeviceIDs = state.AllocatedSharedDeviceIDs.Union(sets.New(id))
}

func convert(slices []*resourceapi.ResourceSlice) (converted []*draapi.ResourceSlice) {
	for _, slice := range slices {
		out := new(draapi.ResourceSlice)
		if err := draapi.Convert_v1_ResourceSlice_To_api_ResourceSlice(slice, out, nil); err != nil {
			panic(err)
		}
		converted = append(converted, out)
	}
	return converted
}
