package cli

import "github.com/spf13/cobra"

// outputFlag adds the required -o.
func outputFlag(command *cobra.Command, path *string, usage string) {
	command.Flags().StringVarP(path, "output", "o", "", usage)
	cobra.CheckErr(command.MarkFlagRequired("output"))
}

func threadsFlag(command *cobra.Command, threads *int) {
	command.Flags().IntVar(threads, "threads", 0, "the most threads to use; 0 is one for each core")
}
