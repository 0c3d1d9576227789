package preprocess

// ChannelNames lists the names of a series' channels, in input order.
func (s Spec) ChannelNames() []string {
	var names []string
	for _, channel := range s.Channels {
		names = append(names, channel.Name)
	}
	return names
}
