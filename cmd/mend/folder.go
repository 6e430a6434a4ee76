package main

type folderCmd struct{}
