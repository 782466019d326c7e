// Package idlist carries lists of broker ids between the model, the protocol and files.
package idlist

// Convert copies the ids into another type. An empty list becomes nil.
func Convert[To, From ~int32](ids []From) []To {
	if len(ids) == 0 {
		return nil
	}
	converted := make([]To, len(ids))
	for i, id := range ids {
		converted[i] = To(id)
	}
	return converted
}
